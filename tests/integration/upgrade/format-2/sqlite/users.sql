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

INSERT INTO "sexton_control" (id, version, installation) VALUES (1, 1, 'd2b33880-4f0e-42c4-9501-0982cd755524') ON CONFLICT ("id") DO NOTHING;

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

INSERT INTO "sexton_object" ("name", "digest") VALUES ('view 	sexton_deleted','begun') ON CONFLICT ("name") DO NOTHING;

DROP VIEW IF EXISTS "sexton_deleted";

CREATE VIEW "sexton_deleted" AS
SELECT c.entity_type, c.entity_id FROM "sexton_claim" AS c WHERE c.entity_type IS NOT NULL
  AND NOT EXISTS (SELECT 1 FROM "sexton_claim" AS o WHERE o.entity_type = c.entity_type AND o.entity_id = c.entity_id AND o.deletion < c.deletion)
UNION ALL
SELECT r.entity_type, r.entity_id FROM "sexton_request" AS r WHERE r.status = 'new'
  AND NOT EXISTS (SELECT 1 FROM "sexton_claim" AS o WHERE o.entity_type = r.entity_type AND o.entity_id = r.entity_id)
  AND NOT EXISTS (SELECT 1 FROM "sexton_request" AS o WHERE o.entity_type = r.entity_type AND o.entity_id = r.entity_id AND o.status = 'new' AND o.id < r.id);

CREATE TRIGGER IF NOT EXISTS "sexton_2272ab8b4cf2e3dc" BEFORE DELETE ON "sexton_audit"
WHEN NOT EXISTS (SELECT 1 FROM sexton_pass)
BEGIN
  SELECT RAISE(ABORT, 'sexton: the audit log only grows') WHERE 1 = 1;
END;

CREATE TRIGGER IF NOT EXISTS "sexton_254f0822c56ebbfa" BEFORE UPDATE ON "users"
WHEN NOT EXISTS (SELECT 1 FROM sexton_pass)
BEGIN
  SELECT CASE coalesce(sexton_t.entity_type, sexton_c.entity_type) WHEN 'user' THEN RAISE(ABORT, 'sexton: this user is deleted') ELSE RAISE(ABORT, 'sexton: an entity is deleted') END
    FROM "sexton_claim" AS sexton_c LEFT JOIN "sexton_tombstone" AS sexton_t ON sexton_t.id = sexton_c.deletion
      WHERE sexton_c.target = 227263231189303 AND sexton_c.row_key = ((CAST(NEW."id" AS TEXT)) COLLATE BINARY) AND ((NEW."id" IS NOT OLD."id"));
  SELECT CASE coalesce(sexton_t.entity_type, sexton_c.entity_type) WHEN 'user' THEN RAISE(ABORT, 'sexton: this user is deleted, so this row of users cannot change') ELSE RAISE(ABORT, 'sexton: an entity is deleted, so this row of users cannot change') END
    FROM "sexton_claim" AS sexton_c LEFT JOIN "sexton_tombstone" AS sexton_t ON sexton_t.id = sexton_c.deletion
      WHERE sexton_c.target = 227263231189303 AND sexton_c.row_key = ((CAST(OLD."id" AS TEXT)) COLLATE BINARY) AND ((sexton_c.is_root = 1 OR sexton_t.status = 'confirmed' OR 1 = 1 AND NOT 1 = 0) OR ((NEW."id" IS NOT OLD."id"))) AND 1 = 1;
END;

CREATE TRIGGER IF NOT EXISTS "sexton_8f2aae8b2d9dc2a4" BEFORE UPDATE ON "sexton_audit"
WHEN NOT EXISTS (SELECT 1 FROM sexton_pass)
BEGIN
  SELECT RAISE(ABORT, 'sexton: the audit log only grows') WHERE 1 = 1;
END;

CREATE TRIGGER IF NOT EXISTS "sexton_be33eae8a2c0fdda" AFTER INSERT ON "sexton_request"
WHEN NOT EXISTS (SELECT 1 FROM sexton_pass)
BEGIN
  INSERT INTO "sexton_claim" (deletion, target, row_key, is_root, entity_type, entity_id, revision) SELECT -NEW.id, 227263231189303, ((CASE WHEN typeof(NEW.entity_id) = 'blob' THEN lower(hex(NEW.entity_id)) WHEN typeof(NEW.entity_id) = 'real' AND NEW.entity_id = round(NEW.entity_id) THEN printf('%d', NEW.entity_id) ELSE CAST(NEW.entity_id AS TEXT) END) COLLATE BINARY), 1, NEW.entity_type, NEW.entity_id, 0 FROM (SELECT 1 AS one) AS sexton_one WHERE NEW.entity_type = 'user';
END;

CREATE TRIGGER IF NOT EXISTS "sexton_ef0f8fdef8bd70d4" BEFORE INSERT ON "users"
WHEN NOT EXISTS (SELECT 1 FROM sexton_pass)
BEGIN
  SELECT CASE coalesce(sexton_t.entity_type, sexton_c.entity_type) WHEN 'user' THEN RAISE(ABORT, 'sexton: this user is deleted') ELSE RAISE(ABORT, 'sexton: an entity is deleted') END
    FROM "sexton_claim" AS sexton_c LEFT JOIN "sexton_tombstone" AS sexton_t ON sexton_t.id = sexton_c.deletion
      WHERE sexton_c.target = 227263231189303 AND sexton_c.row_key = ((CAST(NEW."id" AS TEXT)) COLLATE BINARY) AND 1 = 1;
END;

DELETE FROM "sexton_object";

INSERT INTO "sexton_object" ("name", "digest") VALUES ('point 227263231189303','users(id) as entity user'), ('view 	sexton_deleted','6f19725ad945332f7d74cae4e27a0778e7d1fccd1ae5ffb8fea880f6782aaf55') ;

UPDATE "sexton_tombstone" SET stage = 0 WHERE status IN ('pending', 'blocked');

UPDATE "sexton_stream" SET changes = changes + 1;

UPDATE "sexton_control" SET generation = 'e911be2aad6903ed7d9881b16d07abec939af8d15d2c763b1b71c97bb03d961f', graph = '{"entities":{"user":{"columns":[],"table":"users"}},"keys":[],"links":[],"owners":{},"service":"users"}';


DELETE FROM users;
INSERT INTO users VALUES (3);
INSERT INTO users VALUES (4);
INSERT INTO users VALUES (5);
INSERT INTO users VALUES (6);
INSERT INTO users VALUES (7);
INSERT INTO users VALUES (8);
INSERT INTO users VALUES (9);
DELETE FROM sexton_answer;
INSERT INTO sexton_answer VALUES ('66997608-3fd9-464e-943d-90a5b6a8ac43', 'orders', 2, 1798561080457, NULL, '2026-12-29 16:18:00.547510');
INSERT INTO sexton_answer VALUES ('a1382b7f-2680-4dcc-a33f-096f254b29ee', 'orders', 2, 1798561080457, NULL, '2026-12-29 16:18:00.547510');
INSERT INTO sexton_answer VALUES ('d783b2c1-6de4-449d-a8ed-3a47cf6a7312', 'orders', 4, 1798561080666, '{"orders":{"orders":{"deleted":1}}}', '2026-12-29 16:18:00.758384');
INSERT INTO sexton_answer VALUES ('dfd4337b-ace5-4b16-bba4-de884e8dfca7', 'orders', 4, 1798561079712, '{"orders":{"orders":{"deleted":1}}}', '2026-12-29 16:17:59.813653');
INSERT INTO sexton_audit VALUES (1, '2026-12-29 16:17:58.373165', 'installed', NULL, NULL, NULL, 'root', NULL, 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', 'format version 2', 'b7a4d0af0ec43080c5cc1f05e660ea37858423289239ccd4779c6df6c7e373c9');
INSERT INTO sexton_audit VALUES (2, '2026-12-29 16:17:59.235903', 'requested', 'user', '1', 'dfd4337b-ace5-4b16-bba4-de884e8dfca7', 'root', NULL, 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', 'by command', '1fb8ac541eb972211a0c9b14329c4410d45f2a43a3a7eeaed35a113110c59c27');
INSERT INTO sexton_audit VALUES (3, '2026-12-29 16:17:59.586956', 'purged', 'user', '1', 'dfd4337b-ace5-4b16-bba4-de884e8dfca7', 'root', NULL, 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', '{"users":{"deleted":1}}', '8c000d3abe15a2d632e6089a6d0a98168f1b0a82f3965ab7997dbd25a4281e1d');
INSERT INTO sexton_audit VALUES (4, '2026-12-29 16:18:00.162389', 'requested', 'user', '2', 'd783b2c1-6de4-449d-a8ed-3a47cf6a7312', 'ann', NULL, 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', 'by command', '806ab6e3230be18d7338805f9ee0dc46ae7040bc2568ee2b8dc73fcdad425600');
INSERT INTO sexton_audit VALUES (5, '2026-12-29 16:18:00.268845', 'requested', 'user', '3', '66997608-3fd9-464e-943d-90a5b6a8ac43', 'root', NULL, 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', 'by command', 'ea8cdf254aab9808c3fa11594e589e427ddaad18e7b4b19cc13e6e9c0e61d29f');
INSERT INTO sexton_audit VALUES (6, '2026-12-29 16:18:00.268845', 'requested', 'user', '4', 'a1382b7f-2680-4dcc-a33f-096f254b29ee', 'root', NULL, 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', 'by command', '6219f3422d979367eef73b45df965e605ccf73d0440e16969b5920661bdf6c46');
INSERT INTO sexton_audit VALUES (7, '2026-12-29 16:18:00.554959', 'purged', 'user', '2', 'd783b2c1-6de4-449d-a8ed-3a47cf6a7312', 'ann', NULL, 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', '{"users":{"deleted":1}}', '76dd0620de3cce2434e9432602369808ac19bbc32018f637dcc6afa26fc83668');
INSERT INTO sexton_audit VALUES (8, '2026-12-29 16:18:01.124216', 'restored', 'user', '3', '66997608-3fd9-464e-943d-90a5b6a8ac43', 'root', NULL, 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', NULL, '757c2b2a89c43612446cab0bf097b99bdd1f036ade0b0d3875923a402788b1dc');
INSERT INTO sexton_audit VALUES (9, '2026-12-29 16:18:01.176282', 'held', 'user', '5', NULL, 'root', 'lawsuit', 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', NULL, '5f00bf8f6d1502f24dee4e303fa2e5e64d6ebcbb94da1b5f8939f47fb87ff92a');
INSERT INTO sexton_audit VALUES (10, '2026-12-29 16:18:01.611283', 'requested', 'user', '6', '51e904e4-ddc9-4546-a664-b93f81f8af7b', 'root', NULL, 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', 'by command', '067be02dd54584d5484dd526e4a2624279faf7a8d3d08b8a91b2749136e74bfb');
INSERT INTO sexton_audit VALUES (11, '2026-12-29 16:18:01.949363', 'requested', 'user', '7', '3ddd43dd-8be8-4895-bdbc-99cfaf5bb4aa', 'root', NULL, 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', 'by command', 'b3b9b94de8971bc7ef1a3379708c51a9917e6a8424049207a206cfd7fba075ca');
DELETE FROM sexton_control;
INSERT INTO sexton_control VALUES (1, 2, NULL, NULL, '735a5748-256d-4767-b7a5-86a962b83d2f', 'e911be2aad6903ed7d9881b16d07abec939af8d15d2c763b1b71c97bb03d961f', '{"entities":{"user":{"columns":[],"table":"users"}},"keys":[],"links":[],"owners":{},"service":"users"}');
DELETE FROM sexton_counter;
INSERT INTO sexton_counter VALUES (1, 6, 11, 'b3b9b94de8971bc7ef1a3379708c51a9917e6a8424049207a206cfd7fba075ca', NULL, 0);
DELETE FROM sexton_history;
INSERT INTO sexton_history VALUES (1, 'user', '1', 'dfd4337b-ace5-4b16-bba4-de884e8dfca7', '01ea4b5c-839d-44e1-b411-af2d60c8e9f4', 'command', 'root', NULL, NULL, NULL, x'0131', '2026-12-29 16:17:59.235903', 'purged', 3, 2, '2026-12-29 16:17:59.235903', '2026-12-29 16:17:59.586956', '2026-12-29 16:17:59.586956', NULL, NULL, '{"users":{"deleted":1}}', NULL, NULL, 3, NULL, 0, 4, 20, 0, 0, NULL, '{"orders":{"orders":{"deleted":1}}}');
DELETE FROM sexton_hold;
INSERT INTO sexton_hold VALUES ('user', '5', '5', 'root', 'lawsuit', '2026-12-29 16:18:01.176282');
DELETE FROM sexton_lease;
INSERT INTO sexton_lease VALUES (1, 13, '', NULL);
DELETE FROM sexton_object;
INSERT INTO sexton_object VALUES ('point 227263231189303', 'users(id) as entity user');
INSERT INTO sexton_object VALUES ('view 	sexton_deleted', '6f19725ad945332f7d74cae4e27a0778e7d1fccd1ae5ffb8fea880f6782aaf55');
DELETE FROM sexton_outbox;
INSERT INTO sexton_outbox VALUES (1, 'e040ab4a-6bbc-4b94-8a8e-db282249efa2', 'service', 'users', 'SubscriberAnnounced', '{"entityTypes":[],"eventId":"e040ab4a-6bbc-4b94-8a8e-db282249efa2","eventType":"SubscriberAnnounced","metadata":{"installation":"735a5748-256d-4767-b7a5-86a962b83d2f","sourceService":"users"},"occurredAt":"2026-12-29T16:17:58.618Z","ownedTypes":["user"]}', 'sent', 1, NULL, NULL, '2026-12-29 16:17:58.618520');
INSERT INTO sexton_outbox VALUES (2, 'dfd4337b-ace5-4b16-bba4-de884e8dfca7', 'user', '1', 'EntityDeleted', '{"entityId":"1","entityType":"user","eventId":"dfd4337b-ace5-4b16-bba4-de884e8dfca7","eventType":"EntityDeleted","managed":true,"metadata":{"installation":"735a5748-256d-4767-b7a5-86a962b83d2f","sourceService":"users"},"occurredAt":"2026-12-29T16:17:59.235Z","operatorId":"root","purgeAt":"2026-12-29T16:17:59.235Z"}', 'sent', 1, NULL, NULL, '2026-12-29 16:17:59.235903');
INSERT INTO sexton_outbox VALUES (3, '4e3e2383-cc23-4812-90e4-90b37fe69b05', 'user', '1', 'EntityPurgeProposed', '{"deleteEventId":"dfd4337b-ace5-4b16-bba4-de884e8dfca7","entityId":"1","entityType":"user","eventId":"4e3e2383-cc23-4812-90e4-90b37fe69b05","eventType":"EntityPurgeProposed","managed":true,"metadata":{"installation":"735a5748-256d-4767-b7a5-86a962b83d2f","sourceService":"users"},"occurredAt":"2026-12-29T16:17:59.235Z","operatorId":"root"}', 'sent', 1, NULL, NULL, '2026-12-29 16:17:59.235903');
INSERT INTO sexton_outbox VALUES (4, 'bc1f7012-5a65-48be-9f4e-ff9bd6b4ce2a', 'user', '1', 'EntityHardDeleteRequested', '{"deleteEventId":"dfd4337b-ace5-4b16-bba4-de884e8dfca7","entityId":"1","entityType":"user","eventId":"bc1f7012-5a65-48be-9f4e-ff9bd6b4ce2a","eventType":"EntityHardDeleteRequested","managed":true,"metadata":{"installation":"735a5748-256d-4767-b7a5-86a962b83d2f","sourceService":"users"},"occurredAt":"2026-12-29T16:17:59.588Z","operatorId":"root"}', 'sent', 1, NULL, NULL, '2026-12-29 16:17:59.588905');
INSERT INTO sexton_outbox VALUES (5, 'd783b2c1-6de4-449d-a8ed-3a47cf6a7312', 'user', '2', 'EntityDeleted', '{"entityId":"2","entityType":"user","eventId":"d783b2c1-6de4-449d-a8ed-3a47cf6a7312","eventType":"EntityDeleted","managed":true,"metadata":{"installation":"735a5748-256d-4767-b7a5-86a962b83d2f","sourceService":"users"},"occurredAt":"2026-12-29T16:18:00.162Z","operatorId":"ann","purgeAt":"2026-12-29T16:18:00.162Z"}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:00.162389');
INSERT INTO sexton_outbox VALUES (6, 'fd51fdbf-c9f5-4283-97b3-9dad1ea04457', 'user', '2', 'EntityPurgeProposed', '{"deleteEventId":"d783b2c1-6de4-449d-a8ed-3a47cf6a7312","entityId":"2","entityType":"user","eventId":"fd51fdbf-c9f5-4283-97b3-9dad1ea04457","eventType":"EntityPurgeProposed","managed":true,"metadata":{"installation":"735a5748-256d-4767-b7a5-86a962b83d2f","sourceService":"users"},"occurredAt":"2026-12-29T16:18:00.162Z","operatorId":"ann"}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:00.162389');
INSERT INTO sexton_outbox VALUES (7, '66997608-3fd9-464e-943d-90a5b6a8ac43', 'user', '3', 'EntityDeleted', '{"entityId":"3","entityType":"user","eventId":"66997608-3fd9-464e-943d-90a5b6a8ac43","eventType":"EntityDeleted","managed":true,"metadata":{"installation":"735a5748-256d-4767-b7a5-86a962b83d2f","sourceService":"users"},"occurredAt":"2026-12-29T16:18:00.268Z","operatorId":"root","purgeAt":"2036-12-26T16:18:00.268Z"}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:00.268845');
INSERT INTO sexton_outbox VALUES (8, 'a1382b7f-2680-4dcc-a33f-096f254b29ee', 'user', '4', 'EntityDeleted', '{"entityId":"4","entityType":"user","eventId":"a1382b7f-2680-4dcc-a33f-096f254b29ee","eventType":"EntityDeleted","managed":true,"metadata":{"installation":"735a5748-256d-4767-b7a5-86a962b83d2f","sourceService":"users"},"occurredAt":"2026-12-29T16:18:00.268Z","operatorId":"root","purgeAt":"2036-12-26T16:18:00.268Z"}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:00.268845');
INSERT INTO sexton_outbox VALUES (9, 'ae8f70b4-e356-4d3c-be83-ce3d217d14c8', 'user', '2', 'EntityHardDeleteRequested', '{"deleteEventId":"d783b2c1-6de4-449d-a8ed-3a47cf6a7312","entityId":"2","entityType":"user","eventId":"ae8f70b4-e356-4d3c-be83-ce3d217d14c8","eventType":"EntityHardDeleteRequested","managed":true,"metadata":{"installation":"735a5748-256d-4767-b7a5-86a962b83d2f","sourceService":"users"},"occurredAt":"2026-12-29T16:18:00.556Z","operatorId":"ann"}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:00.556037');
INSERT INTO sexton_outbox VALUES (10, '776aff97-657f-45f2-96d2-2d2c4be177a6', 'user', '3', 'EntityRestored', '{"deleteEventId":"66997608-3fd9-464e-943d-90a5b6a8ac43","entityId":"3","entityType":"user","eventId":"776aff97-657f-45f2-96d2-2d2c4be177a6","eventType":"EntityRestored","managed":true,"metadata":{"installation":"735a5748-256d-4767-b7a5-86a962b83d2f","sourceService":"users"},"occurredAt":"2026-12-29T16:18:01.124Z","operatorId":"root"}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:01.124216');
INSERT INTO sexton_outbox VALUES (11, '51e904e4-ddc9-4546-a664-b93f81f8af7b', 'user', '6', 'EntityDeleted', '{"entityId":"6","entityType":"user","eventId":"51e904e4-ddc9-4546-a664-b93f81f8af7b","eventType":"EntityDeleted","managed":true,"metadata":{"installation":"735a5748-256d-4767-b7a5-86a962b83d2f","sourceService":"users"},"occurredAt":"2026-12-29T16:18:01.611Z","operatorId":"root","purgeAt":"2026-12-29T16:18:01.611Z"}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:01.611283');
INSERT INTO sexton_outbox VALUES (12, '0f15f985-e9d9-4f79-9678-68643f4fc33f', 'user', '6', 'EntityPurgeProposed', '{"deleteEventId":"51e904e4-ddc9-4546-a664-b93f81f8af7b","entityId":"6","entityType":"user","eventId":"0f15f985-e9d9-4f79-9678-68643f4fc33f","eventType":"EntityPurgeProposed","managed":true,"metadata":{"installation":"735a5748-256d-4767-b7a5-86a962b83d2f","sourceService":"users"},"occurredAt":"2026-12-29T16:18:01.627Z","operatorId":"root"}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:01.627982');
INSERT INTO sexton_outbox VALUES (13, '3ddd43dd-8be8-4895-bdbc-99cfaf5bb4aa', 'user', '7', 'EntityDeleted', '{"entityId":"7","entityType":"user","eventId":"3ddd43dd-8be8-4895-bdbc-99cfaf5bb4aa","eventType":"EntityDeleted","managed":true,"metadata":{"installation":"735a5748-256d-4767-b7a5-86a962b83d2f","sourceService":"users"},"occurredAt":"2026-12-29T16:18:01.949Z","operatorId":"root","purgeAt":"2036-12-26T16:18:01.949Z"}', 'pending', 1, '2026-12-29 16:18:02.208066', NULL, '2026-12-29 16:18:01.949363');
DELETE FROM sexton_position;
INSERT INTO sexton_position VALUES ('events', 0, 19, 18, '696994ac25aca597dd0bafb063b848a78c95a311caa76925924a2e889d22cdbb');
DELETE FROM sexton_request;
INSERT INTO sexton_request VALUES (1, 'user', '8', NULL, NULL, NULL, NULL, 'request', 'new', NULL, NULL, '2026-12-29 16:18:01.970000');
DELETE FROM sexton_service;
INSERT INTO sexton_service VALUES ('orders', 'user', '2026-12-29 16:17:58.757000');
DELETE FROM sexton_stream;
INSERT INTO sexton_stream VALUES (1, 'service users
user owned ', '2026-12-29 16:17:58.618520', 0, NULL);
DELETE FROM sexton_tombstone;
INSERT INTO sexton_tombstone VALUES (2, 'user', '2', 'd783b2c1-6de4-449d-a8ed-3a47cf6a7312', 'ac8d74b8-2c25-4d5f-9242-7ad782afd836', 'command', 'ann', NULL, NULL, NULL, x'0132', '2026-12-29 16:18:00.162389', 'purged', 3, 2, '2026-12-29 16:18:00.162389', '2026-12-29 16:18:00.554959', '2126-12-05 16:18:00.554959', NULL, NULL, '{"users":{"deleted":1}}', NULL, NULL, 3, NULL, 0, 4, 20, 0, 0, NULL, '{"orders":{"orders":{"deleted":1}}}');
INSERT INTO sexton_tombstone VALUES (3, 'user', '3', '66997608-3fd9-464e-943d-90a5b6a8ac43', '0a5ea981-0410-40b4-b2ee-a5eb5d00b192', 'command', 'root', NULL, NULL, NULL, x'0133', '2026-12-29 16:18:00.268845', 'restored', 1, 2, '2036-12-26 16:18:00.268845', '2026-12-29 16:18:01.124216', '2126-12-05 16:18:01.124216', NULL, NULL, '{}', NULL, NULL, 3, NULL, 0, 3, 19, 0, 0, NULL, NULL);
INSERT INTO sexton_tombstone VALUES (4, 'user', '4', 'a1382b7f-2680-4dcc-a33f-096f254b29ee', '0a5ea981-0410-40b4-b2ee-a5eb5d00b192', 'command', 'root', NULL, NULL, NULL, x'0134', '2026-12-29 16:18:00.268845', 'pending', 1, 1, '2036-12-26 16:18:00.268845', '2026-12-29 16:18:00.268845', NULL, NULL, NULL, '{}', NULL, NULL, 1, '2036-12-26 16:18:00.268845', 0, 1, 9, 0, 0, NULL, NULL);
INSERT INTO sexton_tombstone VALUES (5, 'user', '6', '51e904e4-ddc9-4546-a664-b93f81f8af7b', '74599a83-4e48-4f89-9313-9b303a6a41d8', 'command', 'root', NULL, NULL, NULL, x'0136', '2026-12-29 16:18:01.611283', 'pending', 1, 1, '2026-12-29 16:18:01.611283', '2026-12-29 16:18:01.611283', NULL, NULL, NULL, '{}', NULL, NULL, 1, NULL, 0, 2, 10, 0, 0, 'orders', NULL);
INSERT INTO sexton_tombstone VALUES (6, 'user', '7', '3ddd43dd-8be8-4895-bdbc-99cfaf5bb4aa', '3359f760-1cc1-4de4-8333-5bc66be4c181', 'command', 'root', NULL, NULL, NULL, x'0137', '2026-12-29 16:18:01.949363', 'pending', 1, 1, '2036-12-26 16:18:01.949363', '2026-12-29 16:18:01.949363', NULL, NULL, NULL, '{}', NULL, NULL, 1, '2026-12-29 16:18:01.950515', 0, 1, 0, 0, 0, 'orders', NULL);
DELETE FROM sexton_claim;
INSERT INTO sexton_claim VALUES (-1, 227263231189303, '8', NULL, 1, 'user', '8', 0, NULL);
INSERT INTO sexton_claim VALUES (2, 227263231189303, '2', x'0132', 1, 'user', '2', 1, NULL);
INSERT INTO sexton_claim VALUES (4, 227263231189303, '4', x'0134', 1, 'user', '4', 1, NULL);
INSERT INTO sexton_claim VALUES (5, 227263231189303, '6', x'0136', 1, 'user', '6', 1, NULL);
INSERT INTO sexton_claim VALUES (6, 227263231189303, '7', x'0137', 1, 'user', '7', 1, NULL);
