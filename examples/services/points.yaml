service: points
database: ${DATABASE_URL}
stream: {url: "${STREAM_URL}"}

tables:
  points: {live_view: true}
links:
  - {from: points(order_id), entity: order}
