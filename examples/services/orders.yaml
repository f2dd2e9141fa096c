service: orders
database: ${DATABASE_URL}
stream: {url: "${STREAM_URL}"}

entities:
  order: {table: orders}
  user: {owner: users}
tables:
  orders: {mark: deleted_at, live_view: true}
links:
  - {from: orders(user_id), entity: user}
