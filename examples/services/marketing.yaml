service: marketing
database: ${DATABASE_URL}
stream: {url: "${STREAM_URL}"}

tables:
  leads: {live_view: true}
links:
  - {from: leads(user_ref), entity: user}
