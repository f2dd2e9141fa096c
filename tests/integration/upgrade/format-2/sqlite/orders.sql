CREATE TABLE IF NOT EXISTS "sexton_pass" (
  "id" INTEGER NOT NULL,
  PRIMARY KEY ("id"));

CREATE TABLE IF NOT EXISTS "sexton_request" (
  "id" INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL,
  "entity_type" TEXT NOT NULL,
  "entity_id" TEXT NOT NULL,
  "operator_id" TEXT,
  "causation_id" TEXT,
  "reason" TEXT,
  "tenant_id" TEXT,
  "source" TEXT NOT NULL DEFAULT 'request',
  "status" TEXT NOT NULL DEFAULT 'new',
  "error" TEXT,
  "session_id" INTEGER,
  "created_at" TEXT DEFAULT (strftime('%Y-%m-%d %H:%M:%f000', 'now')) NOT NULL);

CREATE INDEX IF NOT EXISTS "sexton_request_by_entity_type" ON "sexton_request" ("entity_type", "entity_id");

CREATE INDEX IF NOT EXISTS "sexton_request_by_status" ON "sexton_request" ("status", "id");

CREATE TABLE IF NOT EXISTS "sexton_tombstone" (
  "id" INTEGER NOT NULL,
  "entity_type" TEXT NOT NULL,
  "entity_id" TEXT NOT NULL,
  "delete_event_id" TEXT NOT NULL,
  "request_id" TEXT NOT NULL,
  "source" TEXT NOT NULL,
  "operator_id" TEXT,
  "causation_id" TEXT,
  "tenant_id" TEXT,
  "reason" TEXT,
  "key_value" BLOB NOT NULL,
  "deleted_at" TEXT NOT NULL,
  "status" TEXT NOT NULL,
  "stage" INTEGER NOT NULL,
  "revision" INTEGER NOT NULL,
  "purge_at" TEXT NOT NULL,
  "changed_at" TEXT NOT NULL,
  "expire_at" TEXT,
  "note" TEXT,
  "awaited" TEXT,
  "counts" TEXT,
  "origin" TEXT,
  "root_event_id" TEXT,
  "phase" INTEGER NOT NULL,
  "review_at" TEXT,
  "heard" INTEGER NOT NULL,
  "told" INTEGER NOT NULL,
  "stamp" INTEGER NOT NULL,
  "reply" INTEGER NOT NULL,
  "reply_number" INTEGER NOT NULL,
  "waiting_for" TEXT,
  "services" TEXT,
  PRIMARY KEY ("id"));

CREATE UNIQUE INDEX IF NOT EXISTS "sexton_tombstone_by_delete_event_id" ON "sexton_tombstone" ("delete_event_id");

CREATE INDEX IF NOT EXISTS "sexton_tombstone_by_entity_type" ON "sexton_tombstone" ("entity_type", "entity_id");

CREATE INDEX IF NOT EXISTS "sexton_tombstone_by_request_id" ON "sexton_tombstone" ("request_id");

CREATE INDEX IF NOT EXISTS "sexton_tombstone_by_status" ON "sexton_tombstone" ("status", "stage", "phase", "purge_at");

CREATE INDEX IF NOT EXISTS "sexton_tombstone_by_expire_at" ON "sexton_tombstone" ("expire_at") WHERE "expire_at" IS NOT NULL;

CREATE INDEX IF NOT EXISTS "sexton_tombstone_by_review_at" ON "sexton_tombstone" ("review_at") WHERE "review_at" IS NOT NULL;

CREATE TABLE IF NOT EXISTS "sexton_history" (
  "id" INTEGER NOT NULL,
  "entity_type" TEXT NOT NULL,
  "entity_id" TEXT NOT NULL,
  "delete_event_id" TEXT NOT NULL,
  "request_id" TEXT NOT NULL,
  "source" TEXT NOT NULL,
  "operator_id" TEXT,
  "causation_id" TEXT,
  "tenant_id" TEXT,
  "reason" TEXT,
  "key_value" BLOB NOT NULL,
  "deleted_at" TEXT NOT NULL,
  "status" TEXT NOT NULL,
  "stage" INTEGER NOT NULL,
  "revision" INTEGER NOT NULL,
  "purge_at" TEXT NOT NULL,
  "changed_at" TEXT NOT NULL,
  "expire_at" TEXT,
  "note" TEXT,
  "awaited" TEXT,
  "counts" TEXT,
  "origin" TEXT,
  "root_event_id" TEXT,
  "phase" INTEGER NOT NULL,
  "review_at" TEXT,
  "heard" INTEGER NOT NULL,
  "told" INTEGER NOT NULL,
  "stamp" INTEGER NOT NULL,
  "reply" INTEGER NOT NULL,
  "reply_number" INTEGER NOT NULL,
  "waiting_for" TEXT,
  "services" TEXT,
  PRIMARY KEY ("id"));

CREATE UNIQUE INDEX IF NOT EXISTS "sexton_history_by_delete_event_id" ON "sexton_history" ("delete_event_id");

CREATE INDEX IF NOT EXISTS "sexton_history_by_entity_type" ON "sexton_history" ("entity_type", "entity_id");

CREATE TABLE IF NOT EXISTS "sexton_claim" (
  "deletion" INTEGER NOT NULL,
  "target" INTEGER NOT NULL,
  "row_key" TEXT NOT NULL,
  "key_value" BLOB,
  "is_root" INTEGER NOT NULL,
  "entity_type" TEXT,
  "entity_id" TEXT,
  "revision" INTEGER NOT NULL,
  "mark" INTEGER,
  PRIMARY KEY ("deletion", "target", "row_key")) WITHOUT ROWID;

CREATE INDEX IF NOT EXISTS "sexton_claim_by_target" ON "sexton_claim" ("target", "row_key");

CREATE INDEX IF NOT EXISTS "sexton_claim_by_entity_type" ON "sexton_claim" ("entity_type", "entity_id") WHERE "entity_type" IS NOT NULL;

CREATE TABLE IF NOT EXISTS "sexton_move" (
  "id" INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL,
  "deletion" INTEGER NOT NULL);

CREATE TABLE IF NOT EXISTS "sexton_hold" (
  "entity_type" TEXT NOT NULL,
  "row_key" TEXT NOT NULL,
  "entity_id" TEXT NOT NULL,
  "operator_id" TEXT,
  "reason" TEXT,
  "created_at" TEXT NOT NULL,
  PRIMARY KEY ("entity_type", "row_key")) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS "sexton_audit" (
  "id" INTEGER NOT NULL,
  "created_at" TEXT NOT NULL,
  "action" TEXT NOT NULL,
  "entity_type" TEXT,
  "entity_id" TEXT,
  "delete_event_id" TEXT,
  "operator_id" TEXT,
  "reason" TEXT,
  "config_hash" TEXT,
  "detail" TEXT,
  "hash" TEXT NOT NULL,
  PRIMARY KEY ("id"));

CREATE TABLE IF NOT EXISTS "sexton_counter" (
  "id" INTEGER NOT NULL,
  "last_deletion" INTEGER NOT NULL,
  "last_audit" INTEGER NOT NULL,
  "audit_hash" TEXT,
  "hour_began" TEXT,
  "in_hour" INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY ("id"));

CREATE TABLE IF NOT EXISTS "sexton_outbox" (
  "id" INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL,
  "event_id" TEXT NOT NULL,
  "aggregate_type" TEXT NOT NULL,
  "aggregate_id" TEXT NOT NULL,
  "event_type" TEXT NOT NULL,
  "payload" TEXT NOT NULL,
  "status" TEXT NOT NULL DEFAULT 'pending',
  "send_count" INTEGER NOT NULL DEFAULT 0,
  "next_retry_time" TEXT,
  "last_error" TEXT,
  "created_at" TEXT DEFAULT (strftime('%Y-%m-%d %H:%M:%f000', 'now')) NOT NULL);

CREATE UNIQUE INDEX IF NOT EXISTS "sexton_outbox_by_event_id" ON "sexton_outbox" ("event_id");

CREATE INDEX IF NOT EXISTS "sexton_outbox_by_status" ON "sexton_outbox" ("status", "id");

CREATE TABLE IF NOT EXISTS "sexton_notice" (
  "event_id" TEXT NOT NULL,
  "cause" TEXT NOT NULL,
  "root_event_id" TEXT NOT NULL,
  "entity_type" TEXT NOT NULL,
  "entity_id" TEXT NOT NULL,
  "word" INTEGER NOT NULL,
  "stamp" INTEGER NOT NULL,
  "changed_at" TEXT NOT NULL,
  PRIMARY KEY ("event_id"));

CREATE INDEX IF NOT EXISTS "sexton_notice_by_cause" ON "sexton_notice" ("cause", "event_id");

CREATE INDEX IF NOT EXISTS "sexton_notice_by_changed_at" ON "sexton_notice" ("changed_at");

CREATE TABLE IF NOT EXISTS "sexton_answer" (
  "event_id" TEXT NOT NULL,
  "service" TEXT NOT NULL,
  "reply" INTEGER NOT NULL,
  "reply_number" INTEGER NOT NULL,
  "detail" TEXT,
  "changed_at" TEXT NOT NULL,
  PRIMARY KEY ("event_id", "service")) WITHOUT ROWID;

CREATE INDEX IF NOT EXISTS "sexton_answer_by_changed_at" ON "sexton_answer" ("changed_at");

CREATE TABLE IF NOT EXISTS "sexton_service" (
  "name" TEXT NOT NULL,
  "entity_types" TEXT,
  "announced_at" TEXT NOT NULL,
  PRIMARY KEY ("name"));

CREATE TABLE IF NOT EXISTS "sexton_position" (
  "topic" TEXT NOT NULL,
  "part" INTEGER NOT NULL,
  "next_offset" INTEGER NOT NULL,
  "last_offset" INTEGER,
  "digest" TEXT,
  PRIMARY KEY ("topic", "part")) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS "sexton_dead_letter" (
  "id" INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL,
  "digest" TEXT NOT NULL,
  "place" TEXT NOT NULL,
  "sender" TEXT,
  "payload" BLOB,
  "cause" TEXT NOT NULL,
  "created_at" TEXT DEFAULT (strftime('%Y-%m-%d %H:%M:%f000', 'now')) NOT NULL);

CREATE UNIQUE INDEX IF NOT EXISTS "sexton_dead_letter_by_digest" ON "sexton_dead_letter" ("digest");

CREATE TABLE IF NOT EXISTS "sexton_stream" (
  "id" INTEGER NOT NULL,
  "interests" TEXT,
  "announced_at" TEXT,
  "changes" INTEGER NOT NULL DEFAULT 0,
  "alert" TEXT,
  PRIMARY KEY ("id"));

CREATE TABLE IF NOT EXISTS "sexton_object" (
  "name" TEXT NOT NULL,
  "digest" TEXT,
  PRIMARY KEY ("name"));

CREATE TABLE IF NOT EXISTS "sexton_schedule" (
  "policy" TEXT NOT NULL,
  "last_run" TEXT NOT NULL,
  PRIMARY KEY ("policy"));

CREATE TABLE IF NOT EXISTS "sexton_lease" (
  "id" INTEGER NOT NULL,
  "token" INTEGER NOT NULL,
  "holder" TEXT,
  "expire_at" TEXT,
  PRIMARY KEY ("id"));

CREATE TABLE IF NOT EXISTS "sexton_control" (
  "id" INTEGER NOT NULL,
  "version" INTEGER NOT NULL,
  "paused_at" TEXT,
  "paused_by" TEXT,
  "installation" TEXT NOT NULL,
  "generation" TEXT,
  "graph" TEXT,
  PRIMARY KEY ("id"));

INSERT INTO "sexton_counter" (id, last_deletion, last_audit) VALUES (1, 0, 0) ON CONFLICT ("id") DO NOTHING;

INSERT INTO "sexton_lease" (id, token) VALUES (1, 0) ON CONFLICT ("id") DO NOTHING;

INSERT INTO "sexton_stream" (id) VALUES (1) ON CONFLICT ("id") DO NOTHING;

INSERT INTO "sexton_control" (id, version, installation) VALUES (1, 1, 'd4f7adf6-b14f-49b6-bca6-4de0d2ca1655') ON CONFLICT ("id") DO NOTHING;

CREATE TABLE IF NOT EXISTS "sexton_question" (
  "event_id" TEXT NOT NULL,
  "link" TEXT NOT NULL,
  "packed" BLOB NOT NULL,
  PRIMARY KEY ("event_id"));

CREATE TABLE IF NOT EXISTS "sexton_inquiry" (
  "event_id" TEXT NOT NULL,
  "question_id" TEXT,
  "service" TEXT NOT NULL,
  "entity_type" TEXT NOT NULL,
  "occurred_at" TEXT NOT NULL,
  "ids" TEXT,
  "soft_deleted" TEXT,
  PRIMARY KEY ("event_id"));

CREATE INDEX IF NOT EXISTS "sexton_inquiry_by_question_id" ON "sexton_inquiry" ("question_id");

CREATE TABLE IF NOT EXISTS "sexton_owner" (
  "entity_type" TEXT NOT NULL,
  "service" TEXT NOT NULL,
  PRIMARY KEY ("entity_type", "service")) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS "sexton_orphan" (
  "link" TEXT NOT NULL,
  "pile" INTEGER NOT NULL,
  "bucket" INTEGER NOT NULL,
  "stamp" INTEGER NOT NULL,
  "part" INTEGER NOT NULL,
  "findings" INTEGER NOT NULL,
  "packed" BLOB NOT NULL,
  PRIMARY KEY ("link", "pile", "bucket", "stamp", "part")) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS "sexton_orphan_watch" (
  "link" TEXT NOT NULL,
  "revision" INTEGER NOT NULL,
  "is_due" INTEGER NOT NULL,
  "due_since" TEXT NOT NULL,
  "step" INTEGER NOT NULL,
  "approved" INTEGER NOT NULL,
  "began_at" TEXT NOT NULL,
  "as_of" TEXT NOT NULL,
  "heard_at" TEXT NOT NULL,
  "place" BLOB,
  "bucket" INTEGER NOT NULL,
  "forming" INTEGER NOT NULL,
  "census" TEXT NOT NULL,
  "lots" TEXT NOT NULL,
  PRIMARY KEY ("link"));

CREATE TABLE IF NOT EXISTS "sexton_orphan_scan" (
  "link" TEXT NOT NULL,
  "label" TEXT NOT NULL,
  "finished_at" TEXT NOT NULL,
  "found" INTEGER NOT NULL,
  "cleaned" INTEGER NOT NULL,
  "cleaned_since" INTEGER NOT NULL,
  "trend" INTEGER,
  "fault" TEXT,
  "caution" TEXT,
  "census" TEXT NOT NULL,
  PRIMARY KEY ("link"));

CREATE TABLE IF NOT EXISTS "sexton_orphan_task" (
  "id" INTEGER NOT NULL,
  "link" TEXT NOT NULL,
  "label" TEXT NOT NULL,
  "action" TEXT NOT NULL,
  "status" TEXT NOT NULL,
  "created_at" TEXT NOT NULL,
  "changed_at" TEXT NOT NULL,
  "operator_id" TEXT,
  "reason" TEXT,
  "note" TEXT,
  "lot" TEXT NOT NULL,
  "counts" TEXT NOT NULL,
  PRIMARY KEY ("id"));

CREATE INDEX IF NOT EXISTS "sexton_orphan_task_by_status" ON "sexton_orphan_task" ("status", "link");

CREATE TABLE IF NOT EXISTS "sexton_orphan_alarm" (
  "id" INTEGER NOT NULL,
  "due_at" TEXT NOT NULL,
  PRIMARY KEY ("id"));

CREATE TABLE IF NOT EXISTS "sexton_sweep" (
  "id" INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL,
  "link" TEXT NOT NULL,
  "label" TEXT NOT NULL,
  "key_values" BLOB NOT NULL);

CREATE TABLE IF NOT EXISTS "sexton_delivery" (
  "id" INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL,
  "target" TEXT NOT NULL,
  "step" INTEGER NOT NULL,
  "line" TEXT NOT NULL,
  "deletion" INTEGER,
  "delete_event_id" TEXT,
  "event_id" TEXT,
  "row_table" TEXT,
  "entity_type" TEXT,
  "entity_id" TEXT,
  "row_columns" TEXT NOT NULL,
  "key_size" INTEGER NOT NULL,
  "row_values" BLOB NOT NULL,
  "is_unread" INTEGER NOT NULL,
  "created_at" TEXT NOT NULL,
  "attempts" INTEGER NOT NULL,
  "tried_at" TEXT,
  "next_try" TEXT NOT NULL,
  "last_error" TEXT);

CREATE INDEX IF NOT EXISTS "sexton_delivery_by_target" ON "sexton_delivery" ("target", "next_try", "id");

CREATE INDEX IF NOT EXISTS "sexton_delivery_by_line" ON "sexton_delivery" ("line", "id");

CREATE INDEX IF NOT EXISTS "sexton_delivery_by_deletion" ON "sexton_delivery" ("deletion") WHERE "deletion" IS NOT NULL;

CREATE INDEX IF NOT EXISTS "sexton_delivery_by_entity_type" ON "sexton_delivery" ("entity_type", "entity_id") WHERE "entity_type" IS NOT NULL;

CREATE TABLE IF NOT EXISTS "sexton_delivered" (
  "deletion" INTEGER NOT NULL,
  "target" TEXT NOT NULL,
  "marks" INTEGER NOT NULL,
  "purges" INTEGER NOT NULL,
  "unread" INTEGER NOT NULL,
  "given_up" INTEGER NOT NULL,
  PRIMARY KEY ("deletion", "target")) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS "sexton_route" (
  "target" TEXT NOT NULL,
  "holder" TEXT,
  "held_until" TEXT,
  "failures" INTEGER NOT NULL DEFAULT 0,
  "tried_at" TEXT,
  "next_try" TEXT,
  "last_error" TEXT,
  PRIMARY KEY ("target"));

CREATE TABLE IF NOT EXISTS "sexton_sample" (
  "series" TEXT NOT NULL,
  "taken_at" TEXT NOT NULL,
  "reading" INTEGER NOT NULL,
  PRIMARY KEY ("series", "taken_at")) WITHOUT ROWID;

CREATE INDEX IF NOT EXISTS "sexton_sample_by_taken_at" ON "sexton_sample" ("taken_at");

CREATE TABLE IF NOT EXISTS "sexton_run" (
  "id" INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL,
  "policy" TEXT NOT NULL,
  "began_at" TEXT NOT NULL,
  "took_ms" INTEGER NOT NULL,
  "complete" INTEGER NOT NULL,
  "blocked" INTEGER NOT NULL,
  "counts" TEXT);

CREATE INDEX IF NOT EXISTS "sexton_run_by_policy" ON "sexton_run" ("policy", "id");

CREATE TABLE IF NOT EXISTS "sexton_idempotency" (
  "digest" TEXT NOT NULL,
  "request_digest" TEXT NOT NULL,
  "request_id" TEXT NOT NULL,
  "created_at" TEXT NOT NULL,
  "busy_until" TEXT,
  "status" INTEGER,
  "response" TEXT,
  PRIMARY KEY ("digest"));

CREATE INDEX IF NOT EXISTS "sexton_idempotency_by_created_at" ON "sexton_idempotency" ("created_at");

UPDATE "sexton_control" SET version = 2;

INSERT INTO "sexton_object" ("name", "digest") VALUES ('view 	orders_live','begun') ON CONFLICT ("name") DO NOTHING;

DROP VIEW IF EXISTS "orders_live";

CREATE VIEW "orders_live" AS
SELECT "orders".* FROM "orders"
WHERE NOT EXISTS (SELECT 1 FROM "sexton_claim" AS sexton_c WHERE sexton_c.target = 166348980919621 AND sexton_c.row_key = ((CAST("orders"."user_id" AS TEXT)) COLLATE BINARY));

INSERT INTO "sexton_object" ("name", "digest") VALUES ('view 	sexton_deleted','begun') ON CONFLICT ("name") DO NOTHING;

DROP VIEW IF EXISTS "sexton_deleted";

CREATE VIEW "sexton_deleted" AS
SELECT c.entity_type, c.entity_id FROM "sexton_claim" AS c WHERE c.entity_type IS NOT NULL
  AND NOT EXISTS (SELECT 1 FROM "sexton_claim" AS o WHERE o.entity_type = c.entity_type AND o.entity_id = c.entity_id AND o.deletion < c.deletion)
UNION ALL
SELECT r.entity_type, r.entity_id FROM "sexton_request" AS r WHERE r.status = 'new'
  AND NOT EXISTS (SELECT 1 FROM "sexton_claim" AS o WHERE o.entity_type = r.entity_type AND o.entity_id = r.entity_id)
  AND NOT EXISTS (SELECT 1 FROM "sexton_request" AS o WHERE o.entity_type = r.entity_type AND o.entity_id = r.entity_id AND o.status = 'new' AND o.id < r.id);

CREATE TRIGGER IF NOT EXISTS "sexton_11a1686b492e2098" BEFORE UPDATE ON "orders"
WHEN NOT EXISTS (SELECT 1 FROM sexton_pass)
BEGIN
  SELECT CASE coalesce(sexton_t.entity_type, sexton_c.entity_type) WHEN 'user' THEN RAISE(ABORT, 'sexton: this user is deleted, so this row of orders cannot change') ELSE RAISE(ABORT, 'sexton: an entity is deleted, so this row of orders cannot change') END
    FROM "sexton_claim" AS sexton_c LEFT JOIN "sexton_tombstone" AS sexton_t ON sexton_t.id = sexton_c.deletion
      WHERE sexton_c.target = 151212657812070 AND sexton_c.row_key = ((CAST(OLD."id" AS TEXT)) COLLATE BINARY) AND ((sexton_c.is_root = 1 OR sexton_t.status = 'confirmed' OR (NEW."deleted" IS NULL OR NEW."deleted" = FALSE) AND NOT ((OLD."deleted" IS NULL OR OLD."deleted" = FALSE)) AND NOT ((NEW."user_id" IS NOT OLD."user_id"))) OR ((NEW."id" IS NOT OLD."id"))) AND 1 = 1;
  SELECT CASE coalesce(sexton_t.entity_type, sexton_c.entity_type) WHEN 'user' THEN RAISE(ABORT, 'sexton: this user is deleted, so orders(user_id) cannot refer to that') ELSE RAISE(ABORT, 'sexton: an entity is deleted, so orders(user_id) cannot refer to that') END
    FROM "sexton_claim" AS sexton_c LEFT JOIN "sexton_tombstone" AS sexton_t ON sexton_t.id = sexton_c.deletion
      WHERE sexton_c.target = 166348980919621 AND sexton_c.row_key = ((CAST(NEW."user_id" AS TEXT)) COLLATE BINARY) AND ((NEW."user_id" IS NOT OLD."user_id"));
END;

CREATE TRIGGER IF NOT EXISTS "sexton_2272ab8b4cf2e3dc" BEFORE DELETE ON "sexton_audit"
WHEN NOT EXISTS (SELECT 1 FROM sexton_pass)
BEGIN
  SELECT RAISE(ABORT, 'sexton: the audit log only grows') WHERE 1 = 1;
END;

CREATE TRIGGER IF NOT EXISTS "sexton_50232102f2e20c0d" AFTER INSERT ON "orders"
WHEN EXISTS (SELECT 1 FROM "sexton_claim" AS sexton_c LEFT JOIN "sexton_tombstone" AS sexton_t ON sexton_t.id = sexton_c.deletion
      WHERE sexton_c.target = 151212657812070 AND sexton_c.row_key = ((CAST(NEW."id" AS TEXT)) COLLATE BINARY) AND (sexton_c.is_root = 0 OR sexton_t.status = 'purged')) AND NOT EXISTS (SELECT 1 FROM sexton_pass)
BEGIN
  DELETE FROM "sexton_claim" WHERE target = 151212657812070 AND row_key = ((CAST(NEW."id" AS TEXT)) COLLATE BINARY) AND (is_root = 0 AND mark IS NULL OR EXISTS (SELECT 1 FROM "sexton_tombstone" AS sexton_t WHERE sexton_t.id = deletion AND (sexton_t.status = 'purged' OR sexton_t.status = 'confirmed' AND is_root = 0)));
  INSERT INTO "sexton_move" (deletion) SELECT deletion FROM "sexton_claim" WHERE target = 151212657812070 AND row_key = ((CAST(NEW."id" AS TEXT)) COLLATE BINARY) AND is_root = 0;
END;

CREATE TRIGGER IF NOT EXISTS "sexton_866d4f4684eda66d" AFTER UPDATE ON "orders"
WHEN ((NEW."user_id" IS NOT OLD."user_id")) AND EXISTS (SELECT 1 FROM "sexton_claim" AS sexton_c LEFT JOIN "sexton_tombstone" AS sexton_t ON sexton_t.id = sexton_c.deletion
      WHERE sexton_c.target = 151212657812070 AND sexton_c.row_key = ((CAST(OLD."id" AS TEXT)) COLLATE BINARY) AND sexton_c.is_root = 0) AND NOT EXISTS (SELECT 1 FROM sexton_pass)
BEGIN
  INSERT INTO "sexton_move" (deletion) SELECT sexton_c.deletion FROM "sexton_claim" AS sexton_c WHERE sexton_c.target = 151212657812070 AND sexton_c.row_key = ((CAST(OLD."id" AS TEXT)) COLLATE BINARY);
END;

CREATE TRIGGER IF NOT EXISTS "sexton_8f2aae8b2d9dc2a4" BEFORE UPDATE ON "sexton_audit"
WHEN NOT EXISTS (SELECT 1 FROM sexton_pass)
BEGIN
  SELECT RAISE(ABORT, 'sexton: the audit log only grows') WHERE 1 = 1;
END;

CREATE TRIGGER IF NOT EXISTS "sexton_d4aafd051244d974" BEFORE INSERT ON "orders"
WHEN NOT EXISTS (SELECT 1 FROM sexton_pass)
BEGIN
  SELECT CASE coalesce(sexton_t.entity_type, sexton_c.entity_type) WHEN 'user' THEN RAISE(ABORT, 'sexton: this user is deleted, so orders(user_id) cannot refer to that') ELSE RAISE(ABORT, 'sexton: an entity is deleted, so orders(user_id) cannot refer to that') END
    FROM "sexton_claim" AS sexton_c LEFT JOIN "sexton_tombstone" AS sexton_t ON sexton_t.id = sexton_c.deletion
      WHERE sexton_c.target = 166348980919621 AND sexton_c.row_key = ((CAST(NEW."user_id" AS TEXT)) COLLATE BINARY) AND 1 = 1;
END;

DELETE FROM "sexton_object";

INSERT INTO "sexton_object" ("name", "digest") VALUES ('point 151212657812070','orders(id) with mark deleted'), ('point 166348980919621','entity user(id) as entity user'), ('view 	orders_live','e1a4dc6dec598b79efa1fe9cb235a3c35883d4010fc746bae019f044a150d2ec'), ('view 	sexton_deleted','6f19725ad945332f7d74cae4e27a0778e7d1fccd1ae5ffb8fea880f6782aaf55') ;

UPDATE "sexton_tombstone" SET stage = 0 WHERE status IN ('pending', 'blocked');

UPDATE "sexton_stream" SET changes = changes + 1;

UPDATE "sexton_control" SET generation = '564dbbcd110130b2ebc20d2cb6e7e523e2ebbec7dc79c500592f474b99cb937f', graph = '{"entities":{"user":null},"keys":[],"links":[{"collect":false,"entity":"user","from":{"columns":["user_id"],"table":"orders"},"on_delete":"delete","set":[]}],"owners":{},"service":"orders"}';


DELETE FROM orders;
INSERT INTO orders VALUES (30, 3, 0);
INSERT INTO orders VALUES (40, 4, 1);
INSERT INTO orders VALUES (50, 5, 0);
INSERT INTO orders VALUES (60, 6, 1);
INSERT INTO orders VALUES (70, 7, 0);
INSERT INTO orders VALUES (80, 8, 0);
INSERT INTO orders VALUES (90, 9, 0);
INSERT INTO sexton_audit VALUES (1, '2026-12-29 16:17:58.445249', 'installed', NULL, NULL, NULL, 'root', NULL, '3451a2f664e309f8541460deb4cc94f860ecb459946c0a22e55de12fcf9f78a1', 'format version 2', 'c2d91673768a1bde58dc3f6c8ddad08f3da8b7085e1ef43c5d0197bffcb7b0cb');
INSERT INTO sexton_audit VALUES (2, '2026-12-29 16:17:59.460417', 'requested', 'user', '1', 'dfd4337b-ace5-4b16-bba4-de884e8dfca7', 'root', NULL, '3451a2f664e309f8541460deb4cc94f860ecb459946c0a22e55de12fcf9f78a1', 'by service users', '66a6bbf80bbb9a0070aec54e12d29e971cbb5223d63af8fe9eb015178bfb3b39');
INSERT INTO sexton_audit VALUES (3, '2026-12-29 16:17:59.711261', 'purged', 'user', '1', 'dfd4337b-ace5-4b16-bba4-de884e8dfca7', 'root', NULL, '3451a2f664e309f8541460deb4cc94f860ecb459946c0a22e55de12fcf9f78a1', '{"orders":{"deleted":1}}', '0ac8b45993e9ed2fa9b50c2ab36a7d0305122f8ebf81507208654d70264cfdfd');
INSERT INTO sexton_audit VALUES (4, '2026-12-29 16:18:00.449084', 'requested', 'user', '2', 'd783b2c1-6de4-449d-a8ed-3a47cf6a7312', 'ann', NULL, '3451a2f664e309f8541460deb4cc94f860ecb459946c0a22e55de12fcf9f78a1', 'by service users', '2141978df5d3dfd16d08ddf80ffc08c01e3d3199bb9b4a47c20c14b3e9453a02');
INSERT INTO sexton_audit VALUES (5, '2026-12-29 16:18:00.449084', 'requested', 'user', '3', '66997608-3fd9-464e-943d-90a5b6a8ac43', 'root', NULL, '3451a2f664e309f8541460deb4cc94f860ecb459946c0a22e55de12fcf9f78a1', 'by service users', 'f7286a2b69f3dc67e2de784db71cc83b30424356981d2b34d5053aca218d6b2e');
INSERT INTO sexton_audit VALUES (6, '2026-12-29 16:18:00.449084', 'requested', 'user', '4', 'a1382b7f-2680-4dcc-a33f-096f254b29ee', 'root', NULL, '3451a2f664e309f8541460deb4cc94f860ecb459946c0a22e55de12fcf9f78a1', 'by service users', 'cef0ae3a54929f5ece07ad168ebe23f2ca90a984563bea5b400833c9fb30fbe8');
INSERT INTO sexton_audit VALUES (7, '2026-12-29 16:18:00.664651', 'purged', 'user', '2', 'd783b2c1-6de4-449d-a8ed-3a47cf6a7312', 'ann', NULL, '3451a2f664e309f8541460deb4cc94f860ecb459946c0a22e55de12fcf9f78a1', '{"orders":{"deleted":1}}', 'e40dc5efb6c7fd547062773afe0e7074ba2b8f1ce61f823539dfc2863e7b27e5');
INSERT INTO sexton_audit VALUES (8, '2026-12-29 16:18:01.318704', 'restored', 'user', '3', '66997608-3fd9-464e-943d-90a5b6a8ac43', 'root', NULL, '3451a2f664e309f8541460deb4cc94f860ecb459946c0a22e55de12fcf9f78a1', 'from the stream', '7ec806635bc1596b66e410c51a8a7536920736c4348c0c51642bad5a48be25b4');
INSERT INTO sexton_audit VALUES (9, '2026-12-29 16:18:01.712625', 'requested', 'user', '6', '51e904e4-ddc9-4546-a664-b93f81f8af7b', 'root', NULL, '3451a2f664e309f8541460deb4cc94f860ecb459946c0a22e55de12fcf9f78a1', 'by service users', '8e7b2c393f546b5897d9a65ad4b3cb6ff258069bb49eae1859f705f5405905c6');
DELETE FROM sexton_control;
INSERT INTO sexton_control VALUES (1, 2, NULL, NULL, '3c861293-8df1-474d-abd9-81df5e618859', '564dbbcd110130b2ebc20d2cb6e7e523e2ebbec7dc79c500592f474b99cb937f', '{"entities":{"user":null},"keys":[],"links":[{"collect":false,"entity":"user","from":{"columns":["user_id"],"table":"orders"},"on_delete":"delete","set":[]}],"owners":{},"service":"orders"}');
DELETE FROM sexton_counter;
INSERT INTO sexton_counter VALUES (1, 5, 9, '8e7b2c393f546b5897d9a65ad4b3cb6ff258069bb49eae1859f705f5405905c6', NULL, 0);
DELETE FROM sexton_history;
INSERT INTO sexton_history VALUES (1, 'user', '1', 'dfd4337b-ace5-4b16-bba4-de884e8dfca7', 'dfd4337b-ace5-4b16-bba4-de884e8dfca7', 'stream', 'root', NULL, NULL, NULL, x'0331', '2026-12-29 16:17:59.235000', 'purged', 3, 2, '2026-12-29 16:17:59.235000', '2026-12-29 16:17:59.711261', '2026-12-29 16:17:59.711261', NULL, NULL, '{"orders":{"deleted":1}}', 'users', NULL, 3, NULL, 4, 4, 20, 4, 1798561079712, NULL, NULL);
DELETE FROM sexton_lease;
INSERT INTO sexton_lease VALUES (1, 15, '', NULL);
DELETE FROM sexton_object;
INSERT INTO sexton_object VALUES ('point 151212657812070', 'orders(id) with mark deleted');
INSERT INTO sexton_object VALUES ('point 166348980919621', 'entity user(id) as entity user');
INSERT INTO sexton_object VALUES ('view 	orders_live', 'e1a4dc6dec598b79efa1fe9cb235a3c35883d4010fc746bae019f044a150d2ec');
INSERT INTO sexton_object VALUES ('view 	sexton_deleted', '6f19725ad945332f7d74cae4e27a0778e7d1fccd1ae5ffb8fea880f6782aaf55');
DELETE FROM sexton_outbox;
INSERT INTO sexton_outbox VALUES (1, '3972e848-a845-48e0-8381-befab86d986d', 'service', 'orders', 'SubscriberAnnounced', '{"entityTypes":["user"],"eventId":"3972e848-a845-48e0-8381-befab86d986d","eventType":"SubscriberAnnounced","metadata":{"installation":"3c861293-8df1-474d-abd9-81df5e618859","sourceService":"orders"},"occurredAt":"2026-12-29T16:17:58.757Z"}', 'sent', 1, NULL, NULL, '2026-12-29 16:17:58.757564');
INSERT INTO sexton_outbox VALUES (2, 'ad5b267e-017c-4b70-baec-2eff8e90543f', 'user', '1', 'EntityDeleteConfirmed', '{"deleteEventId":"dfd4337b-ace5-4b16-bba4-de884e8dfca7","entityId":"1","entityType":"user","eventId":"ad5b267e-017c-4b70-baec-2eff8e90543f","eventType":"EntityDeleteConfirmed","final":true,"metadata":{"installation":"3c861293-8df1-474d-abd9-81df5e618859","sourceService":"orders"},"occurredAt":"2026-12-29T16:17:59.473Z","sequence":1798561079473}', 'sent', 1, NULL, NULL, '2026-12-29 16:17:59.473545');
INSERT INTO sexton_outbox VALUES (3, 'bfd96123-bcde-439b-8997-8c2d52afbbde', 'user', '1', 'EntityPurged', '{"deleteEventId":"dfd4337b-ace5-4b16-bba4-de884e8dfca7","entityId":"1","entityType":"user","eventId":"bfd96123-bcde-439b-8997-8c2d52afbbde","eventType":"EntityPurged","metadata":{"installation":"3c861293-8df1-474d-abd9-81df5e618859","sourceService":"orders"},"occurredAt":"2026-12-29T16:17:59.712Z","sequence":1798561079712,"tables":{"orders":{"deleted":1}}}', 'sent', 1, NULL, NULL, '2026-12-29 16:17:59.712398');
INSERT INTO sexton_outbox VALUES (4, 'e0fd6eea-6370-45a4-ba05-5245919200c0', 'user', '2', 'EntityDeleteConfirmed', '{"deleteEventId":"d783b2c1-6de4-449d-a8ed-3a47cf6a7312","entityId":"2","entityType":"user","eventId":"e0fd6eea-6370-45a4-ba05-5245919200c0","eventType":"EntityDeleteConfirmed","final":true,"metadata":{"installation":"3c861293-8df1-474d-abd9-81df5e618859","sourceService":"orders"},"occurredAt":"2026-12-29T16:18:00.457Z","sequence":1798561080457}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:00.457586');
INSERT INTO sexton_outbox VALUES (5, '3aac2dda-f47e-4634-b2c6-27be4f50b12a', 'user', '3', 'EntityDeleteConfirmed', '{"deleteEventId":"66997608-3fd9-464e-943d-90a5b6a8ac43","entityId":"3","entityType":"user","eventId":"3aac2dda-f47e-4634-b2c6-27be4f50b12a","eventType":"EntityDeleteConfirmed","metadata":{"installation":"3c861293-8df1-474d-abd9-81df5e618859","sourceService":"orders"},"occurredAt":"2026-12-29T16:18:00.457Z","sequence":1798561080457}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:00.457586');
INSERT INTO sexton_outbox VALUES (6, '5af22242-7d51-4e65-986e-8e6c6a0e10fd', 'user', '4', 'EntityDeleteConfirmed', '{"deleteEventId":"a1382b7f-2680-4dcc-a33f-096f254b29ee","entityId":"4","entityType":"user","eventId":"5af22242-7d51-4e65-986e-8e6c6a0e10fd","eventType":"EntityDeleteConfirmed","metadata":{"installation":"3c861293-8df1-474d-abd9-81df5e618859","sourceService":"orders"},"occurredAt":"2026-12-29T16:18:00.457Z","sequence":1798561080457}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:00.457586');
INSERT INTO sexton_outbox VALUES (7, 'ce81ebed-eb91-4031-bbca-cd2884e4bcbb', 'user', '2', 'EntityPurged', '{"deleteEventId":"d783b2c1-6de4-449d-a8ed-3a47cf6a7312","entityId":"2","entityType":"user","eventId":"ce81ebed-eb91-4031-bbca-cd2884e4bcbb","eventType":"EntityPurged","metadata":{"installation":"3c861293-8df1-474d-abd9-81df5e618859","sourceService":"orders"},"occurredAt":"2026-12-29T16:18:00.666Z","sequence":1798561080666,"tables":{"orders":{"deleted":1}}}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:00.666261');
INSERT INTO sexton_outbox VALUES (8, 'af99b167-5458-4d84-a764-9be927b91792', 'user', '6', 'EntityDeleteConfirmed', '{"deleteEventId":"51e904e4-ddc9-4546-a664-b93f81f8af7b","entityId":"6","entityType":"user","eventId":"af99b167-5458-4d84-a764-9be927b91792","eventType":"EntityDeleteConfirmed","final":true,"metadata":{"installation":"3c861293-8df1-474d-abd9-81df5e618859","sourceService":"orders"},"occurredAt":"2026-12-29T16:18:01.720Z","sequence":1798561081720}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:01.720861');
DELETE FROM sexton_owner;
INSERT INTO sexton_owner VALUES ('user', 'users');
DELETE FROM sexton_position;
INSERT INTO sexton_position VALUES ('events', 0, 20, 19, '24f3650eec3c9797b845b8fd51145176a59bbc326954cca3796b89b41a6acdb0');
DELETE FROM sexton_service;
INSERT INTO sexton_service VALUES ('users', NULL, '2026-12-29 16:17:58.618000');
DELETE FROM sexton_stream;
INSERT INTO sexton_stream VALUES (1, 'service orders
user referred to ', '2026-12-29 16:17:58.757564', 0, NULL);
DELETE FROM sexton_tombstone;
INSERT INTO sexton_tombstone VALUES (2, 'user', '2', 'd783b2c1-6de4-449d-a8ed-3a47cf6a7312', 'd783b2c1-6de4-449d-a8ed-3a47cf6a7312', 'stream', 'ann', NULL, NULL, NULL, x'0332', '2026-12-29 16:18:00.162000', 'purged', 3, 2, '2026-12-29 16:18:00.162000', '2026-12-29 16:18:00.664651', '2126-12-05 16:18:00.664651', NULL, NULL, '{"orders":{"deleted":1}}', 'users', NULL, 3, NULL, 4, 4, 20, 4, 1798561080666, NULL, NULL);
INSERT INTO sexton_tombstone VALUES (3, 'user', '3', '66997608-3fd9-464e-943d-90a5b6a8ac43', '66997608-3fd9-464e-943d-90a5b6a8ac43', 'stream', 'root', NULL, NULL, NULL, x'0333', '2026-12-29 16:18:00.268000', 'restored', 1, 2, '2036-12-26 16:18:00.268000', '2026-12-29 16:18:01.320091', '2126-12-05 16:18:01.320091', NULL, NULL, '{}', 'users', NULL, 3, NULL, 3, 3, 19, 2, 1798561080457, NULL, NULL);
INSERT INTO sexton_tombstone VALUES (4, 'user', '4', 'a1382b7f-2680-4dcc-a33f-096f254b29ee', 'a1382b7f-2680-4dcc-a33f-096f254b29ee', 'stream', 'root', NULL, NULL, NULL, x'0334', '2026-12-29 16:18:00.268000', 'pending', 1, 1, '2036-12-26 16:18:00.268000', '2026-12-29 16:18:00.449084', NULL, NULL, NULL, '{}', 'users', NULL, 1, NULL, 1, 1, 9, 2, 1798561080457, NULL, NULL);
INSERT INTO sexton_tombstone VALUES (5, 'user', '6', '51e904e4-ddc9-4546-a664-b93f81f8af7b', '51e904e4-ddc9-4546-a664-b93f81f8af7b', 'stream', 'root', NULL, NULL, NULL, x'0336', '2026-12-29 16:18:01.611000', 'pending', 1, 1, '2026-12-29 16:18:01.611000', '2026-12-29 16:18:01.712625', NULL, NULL, NULL, '{}', 'users', NULL, 1, NULL, 2, 2, 10, 3, 1798561081720, NULL, NULL);
DELETE FROM sexton_claim;
INSERT INTO sexton_claim VALUES (2, 151212657812070, '20', x'013230', 0, NULL, NULL, 1, 0);
INSERT INTO sexton_claim VALUES (2, 166348980919621, '2', x'0332', 1, 'user', '2', 0, NULL);
INSERT INTO sexton_claim VALUES (4, 151212657812070, '40', x'013430', 0, NULL, NULL, 1, 0);
INSERT INTO sexton_claim VALUES (4, 166348980919621, '4', x'0334', 1, 'user', '4', 0, NULL);
INSERT INTO sexton_claim VALUES (5, 151212657812070, '60', x'013630', 0, NULL, NULL, 1, 0);
INSERT INTO sexton_claim VALUES (5, 166348980919621, '6', x'0336', 1, 'user', '6', 0, NULL);
