# Replace the entity and the policy with your own. The variables come from the secret `sexton`.
version: 1
database: ${DATABASE_URL}

entities:
  user: {table: users, grace: 7d}

# The CronJob runs every policy. To have the agent run them, give each an `every`, and leave
# retention.yaml out.
retention:
  - {name: old_events, table: events, time: created_at, older_than: 90d}

# Tokens cross the cluster's network in plain text, unless you add `tls` or a service mesh.
http:
  listen: 0.0.0.0:8417
  plain_text: true
  tokens:
    - {name: admin, secret: "${ADMIN_TOKEN}", access: write}
