service: messages
database: ${DATABASE_URL}
stream: {url: "${STREAM_URL}"}

tables:
  messages: {live_view: true}
links:
  - {from: messages(sender_id), entity: user}
  - {from: messages(recipient_id), entity: user, on_delete: nullify}
