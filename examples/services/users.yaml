service: users
database: ${DATABASE_URL}
stream: {url: "${STREAM_URL}"}

entities:
  user: {table: users, grace: 7d}
tables:
  users: {mark: deleted_at, live_view: true}
