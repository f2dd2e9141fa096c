CREATE TABLE IF NOT EXISTS "public"."sexton_request" (
  "id" bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY NOT NULL,
  "entity_type" text COLLATE "C" NOT NULL,
  "entity_id" text NOT NULL,
  "operator_id" text,
  "causation_id" text,
  "reason" text,
  "tenant_id" text,
  "source" text COLLATE "C" NOT NULL DEFAULT 'request',
  "status" text COLLATE "C" NOT NULL DEFAULT 'new',
  "error" text,
  "session_id" bigint,
  "created_at" timestamptz DEFAULT now() NOT NULL);

CREATE INDEX IF NOT EXISTS "sexton_request_by_entity_type" ON "public"."sexton_request" ("entity_type", "entity_id");

CREATE INDEX IF NOT EXISTS "sexton_request_by_status" ON "public"."sexton_request" ("status", "id");

CREATE TABLE IF NOT EXISTS "public"."sexton_tombstone" (
  "id" bigint NOT NULL,
  "entity_type" text COLLATE "C" NOT NULL,
  "entity_id" text NOT NULL,
  "delete_event_id" text COLLATE "C" NOT NULL,
  "request_id" text COLLATE "C" NOT NULL,
  "source" text COLLATE "C" NOT NULL,
  "operator_id" text,
  "causation_id" text,
  "tenant_id" text,
  "reason" text,
  "key_value" bytea NOT NULL,
  "deleted_at" timestamptz NOT NULL,
  "status" text COLLATE "C" NOT NULL,
  "stage" bigint NOT NULL,
  "revision" bigint NOT NULL,
  "purge_at" timestamptz NOT NULL,
  "changed_at" timestamptz NOT NULL,
  "expire_at" timestamptz,
  "note" text,
  "awaited" text,
  "counts" text,
  "origin" text COLLATE "C",
  "root_event_id" text COLLATE "C",
  "phase" bigint NOT NULL,
  "review_at" timestamptz,
  "heard" bigint NOT NULL,
  "told" bigint NOT NULL,
  "stamp" bigint NOT NULL,
  "reply" bigint NOT NULL,
  "reply_number" bigint NOT NULL,
  "waiting_for" text,
  "services" text,
  PRIMARY KEY ("id"));

CREATE UNIQUE INDEX IF NOT EXISTS "sexton_tombstone_by_delete_event_id" ON "public"."sexton_tombstone" ("delete_event_id");

CREATE INDEX IF NOT EXISTS "sexton_tombstone_by_entity_type" ON "public"."sexton_tombstone" ("entity_type", "entity_id");

CREATE INDEX IF NOT EXISTS "sexton_tombstone_by_request_id" ON "public"."sexton_tombstone" ("request_id");

CREATE INDEX IF NOT EXISTS "sexton_tombstone_by_status" ON "public"."sexton_tombstone" ("status", "stage", "phase", "purge_at");

CREATE INDEX IF NOT EXISTS "sexton_tombstone_by_expire_at" ON "public"."sexton_tombstone" ("expire_at") WHERE "expire_at" IS NOT NULL;

CREATE INDEX IF NOT EXISTS "sexton_tombstone_by_review_at" ON "public"."sexton_tombstone" ("review_at") WHERE "review_at" IS NOT NULL;

CREATE TABLE IF NOT EXISTS "public"."sexton_history" (
  "id" bigint NOT NULL,
  "entity_type" text COLLATE "C" NOT NULL,
  "entity_id" text NOT NULL,
  "delete_event_id" text COLLATE "C" NOT NULL,
  "request_id" text COLLATE "C" NOT NULL,
  "source" text COLLATE "C" NOT NULL,
  "operator_id" text,
  "causation_id" text,
  "tenant_id" text,
  "reason" text,
  "key_value" bytea NOT NULL,
  "deleted_at" timestamptz NOT NULL,
  "status" text COLLATE "C" NOT NULL,
  "stage" bigint NOT NULL,
  "revision" bigint NOT NULL,
  "purge_at" timestamptz NOT NULL,
  "changed_at" timestamptz NOT NULL,
  "expire_at" timestamptz,
  "note" text,
  "awaited" text,
  "counts" text,
  "origin" text COLLATE "C",
  "root_event_id" text COLLATE "C",
  "phase" bigint NOT NULL,
  "review_at" timestamptz,
  "heard" bigint NOT NULL,
  "told" bigint NOT NULL,
  "stamp" bigint NOT NULL,
  "reply" bigint NOT NULL,
  "reply_number" bigint NOT NULL,
  "waiting_for" text,
  "services" text,
  PRIMARY KEY ("id"));

CREATE UNIQUE INDEX IF NOT EXISTS "sexton_history_by_delete_event_id" ON "public"."sexton_history" ("delete_event_id");

CREATE INDEX IF NOT EXISTS "sexton_history_by_entity_type" ON "public"."sexton_history" ("entity_type", "entity_id");

CREATE TABLE IF NOT EXISTS "public"."sexton_claim" (
  "deletion" bigint NOT NULL,
  "target" bigint NOT NULL,
  "row_key" text COLLATE "C" NOT NULL,
  "key_value" bytea,
  "is_root" bigint NOT NULL,
  "entity_type" text COLLATE "C",
  "entity_id" text,
  "revision" bigint NOT NULL,
  "mark" bigint,
  PRIMARY KEY ("deletion", "target", "row_key"));

CREATE INDEX IF NOT EXISTS "sexton_claim_by_target" ON "public"."sexton_claim" ("target", "row_key");

CREATE INDEX IF NOT EXISTS "sexton_claim_by_entity_type" ON "public"."sexton_claim" ("entity_type", "entity_id") WHERE "entity_type" IS NOT NULL;

CREATE TABLE IF NOT EXISTS "public"."sexton_move" (
  "id" bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY NOT NULL,
  "deletion" bigint NOT NULL);

CREATE TABLE IF NOT EXISTS "public"."sexton_hold" (
  "entity_type" text COLLATE "C" NOT NULL,
  "row_key" text COLLATE "C" NOT NULL,
  "entity_id" text NOT NULL,
  "operator_id" text,
  "reason" text,
  "created_at" timestamptz NOT NULL,
  PRIMARY KEY ("entity_type", "row_key"));

CREATE TABLE IF NOT EXISTS "public"."sexton_audit" (
  "id" bigint NOT NULL,
  "created_at" timestamptz NOT NULL,
  "action" text COLLATE "C" NOT NULL,
  "entity_type" text COLLATE "C",
  "entity_id" text,
  "delete_event_id" text COLLATE "C",
  "operator_id" text,
  "reason" text,
  "config_hash" text COLLATE "C",
  "detail" text,
  "hash" text COLLATE "C" NOT NULL,
  PRIMARY KEY ("id"));

CREATE TABLE IF NOT EXISTS "public"."sexton_counter" (
  "id" bigint NOT NULL,
  "last_deletion" bigint NOT NULL,
  "last_audit" bigint NOT NULL,
  "audit_hash" text COLLATE "C",
  "hour_began" timestamptz,
  "in_hour" bigint NOT NULL DEFAULT 0,
  PRIMARY KEY ("id"));

CREATE TABLE IF NOT EXISTS "public"."sexton_outbox" (
  "id" bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY NOT NULL,
  "event_id" text COLLATE "C" NOT NULL,
  "aggregate_type" text COLLATE "C" NOT NULL,
  "aggregate_id" text NOT NULL,
  "event_type" text COLLATE "C" NOT NULL,
  "payload" text NOT NULL,
  "status" text COLLATE "C" NOT NULL DEFAULT 'pending',
  "send_count" bigint NOT NULL DEFAULT 0,
  "next_retry_time" timestamptz,
  "last_error" text,
  "created_at" timestamptz DEFAULT now() NOT NULL);

CREATE UNIQUE INDEX IF NOT EXISTS "sexton_outbox_by_event_id" ON "public"."sexton_outbox" ("event_id");

CREATE INDEX IF NOT EXISTS "sexton_outbox_by_status" ON "public"."sexton_outbox" ("status", "id");

CREATE TABLE IF NOT EXISTS "public"."sexton_notice" (
  "event_id" text COLLATE "C" NOT NULL,
  "cause" text COLLATE "C" NOT NULL,
  "root_event_id" text COLLATE "C" NOT NULL,
  "entity_type" text COLLATE "C" NOT NULL,
  "entity_id" text NOT NULL,
  "word" bigint NOT NULL,
  "stamp" bigint NOT NULL,
  "changed_at" timestamptz NOT NULL,
  PRIMARY KEY ("event_id"));

CREATE INDEX IF NOT EXISTS "sexton_notice_by_cause" ON "public"."sexton_notice" ("cause", "event_id");

CREATE INDEX IF NOT EXISTS "sexton_notice_by_changed_at" ON "public"."sexton_notice" ("changed_at");

CREATE TABLE IF NOT EXISTS "public"."sexton_answer" (
  "event_id" text COLLATE "C" NOT NULL,
  "service" text COLLATE "C" NOT NULL,
  "reply" bigint NOT NULL,
  "reply_number" bigint NOT NULL,
  "detail" text,
  "changed_at" timestamptz NOT NULL,
  PRIMARY KEY ("event_id", "service"));

CREATE INDEX IF NOT EXISTS "sexton_answer_by_changed_at" ON "public"."sexton_answer" ("changed_at");

CREATE TABLE IF NOT EXISTS "public"."sexton_service" (
  "name" text COLLATE "C" NOT NULL,
  "entity_types" text,
  "announced_at" timestamptz NOT NULL,
  PRIMARY KEY ("name"));

CREATE TABLE IF NOT EXISTS "public"."sexton_position" (
  "topic" text NOT NULL,
  "part" bigint NOT NULL,
  "next_offset" bigint NOT NULL,
  "last_offset" bigint,
  "digest" text COLLATE "C",
  PRIMARY KEY ("topic", "part"));

CREATE TABLE IF NOT EXISTS "public"."sexton_dead_letter" (
  "id" bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY NOT NULL,
  "digest" text COLLATE "C" NOT NULL,
  "place" text NOT NULL,
  "sender" text,
  "payload" bytea,
  "cause" text NOT NULL,
  "created_at" timestamptz DEFAULT now() NOT NULL);

CREATE UNIQUE INDEX IF NOT EXISTS "sexton_dead_letter_by_digest" ON "public"."sexton_dead_letter" ("digest");

CREATE TABLE IF NOT EXISTS "public"."sexton_stream" (
  "id" bigint NOT NULL,
  "interests" text,
  "announced_at" timestamptz,
  "changes" bigint NOT NULL DEFAULT 0,
  "alert" text,
  PRIMARY KEY ("id"));

CREATE TABLE IF NOT EXISTS "public"."sexton_object" (
  "name" text NOT NULL,
  "digest" text,
  PRIMARY KEY ("name"));

CREATE TABLE IF NOT EXISTS "public"."sexton_schedule" (
  "policy" text NOT NULL,
  "last_run" timestamptz NOT NULL,
  PRIMARY KEY ("policy"));

CREATE TABLE IF NOT EXISTS "public"."sexton_lease" (
  "id" bigint NOT NULL,
  "token" bigint NOT NULL,
  "holder" text,
  "expire_at" timestamptz,
  PRIMARY KEY ("id"));

CREATE TABLE IF NOT EXISTS "public"."sexton_control" (
  "id" bigint NOT NULL,
  "version" bigint NOT NULL,
  "paused_at" timestamptz,
  "paused_by" text,
  "installation" text COLLATE "C" NOT NULL,
  "generation" text COLLATE "C",
  "graph" text,
  PRIMARY KEY ("id"));

INSERT INTO "public"."sexton_counter" (id, last_deletion, last_audit) VALUES (1, 0, 0) ON CONFLICT ("id") DO NOTHING;

INSERT INTO "public"."sexton_lease" (id, token) VALUES (1, 0) ON CONFLICT ("id") DO NOTHING;

INSERT INTO "public"."sexton_stream" (id) VALUES (1) ON CONFLICT ("id") DO NOTHING;

INSERT INTO "public"."sexton_control" (id, version, installation) VALUES (1, 1, 'cf6b2ead-2281-4fa1-a31f-794768f76270') ON CONFLICT ("id") DO NOTHING;

CREATE TABLE IF NOT EXISTS "public"."sexton_question" (
  "event_id" text COLLATE "C" NOT NULL,
  "link" text COLLATE "C" NOT NULL,
  "packed" bytea NOT NULL,
  PRIMARY KEY ("event_id"));

CREATE TABLE IF NOT EXISTS "public"."sexton_inquiry" (
  "event_id" text COLLATE "C" NOT NULL,
  "question_id" text COLLATE "C",
  "service" text COLLATE "C" NOT NULL,
  "entity_type" text COLLATE "C" NOT NULL,
  "occurred_at" timestamptz NOT NULL,
  "ids" text,
  "soft_deleted" text,
  PRIMARY KEY ("event_id"));

CREATE INDEX IF NOT EXISTS "sexton_inquiry_by_question_id" ON "public"."sexton_inquiry" ("question_id");

CREATE TABLE IF NOT EXISTS "public"."sexton_owner" (
  "entity_type" text COLLATE "C" NOT NULL,
  "service" text COLLATE "C" NOT NULL,
  PRIMARY KEY ("entity_type", "service"));

CREATE TABLE IF NOT EXISTS "public"."sexton_orphan" (
  "link" text COLLATE "C" NOT NULL,
  "pile" bigint NOT NULL,
  "bucket" bigint NOT NULL,
  "stamp" bigint NOT NULL,
  "part" bigint NOT NULL,
  "findings" bigint NOT NULL,
  "packed" bytea NOT NULL,
  PRIMARY KEY ("link", "pile", "bucket", "stamp", "part"));

CREATE TABLE IF NOT EXISTS "public"."sexton_orphan_watch" (
  "link" text COLLATE "C" NOT NULL,
  "revision" bigint NOT NULL,
  "is_due" bigint NOT NULL,
  "due_since" timestamptz NOT NULL,
  "step" bigint NOT NULL,
  "approved" bigint NOT NULL,
  "began_at" timestamptz NOT NULL,
  "as_of" timestamptz NOT NULL,
  "heard_at" timestamptz NOT NULL,
  "place" bytea,
  "bucket" bigint NOT NULL,
  "forming" bigint NOT NULL,
  "census" text NOT NULL,
  "lots" text NOT NULL,
  PRIMARY KEY ("link"));

CREATE TABLE IF NOT EXISTS "public"."sexton_orphan_scan" (
  "link" text COLLATE "C" NOT NULL,
  "label" text NOT NULL,
  "finished_at" timestamptz NOT NULL,
  "found" bigint NOT NULL,
  "cleaned" bigint NOT NULL,
  "cleaned_since" bigint NOT NULL,
  "trend" bigint,
  "fault" text,
  "caution" text,
  "census" text NOT NULL,
  PRIMARY KEY ("link"));

CREATE TABLE IF NOT EXISTS "public"."sexton_orphan_task" (
  "id" bigint NOT NULL,
  "link" text COLLATE "C" NOT NULL,
  "label" text NOT NULL,
  "action" text COLLATE "C" NOT NULL,
  "status" text COLLATE "C" NOT NULL,
  "created_at" timestamptz NOT NULL,
  "changed_at" timestamptz NOT NULL,
  "operator_id" text,
  "reason" text,
  "note" text,
  "lot" text NOT NULL,
  "counts" text NOT NULL,
  PRIMARY KEY ("id"));

CREATE INDEX IF NOT EXISTS "sexton_orphan_task_by_status" ON "public"."sexton_orphan_task" ("status", "link");

CREATE TABLE IF NOT EXISTS "public"."sexton_orphan_alarm" (
  "id" bigint NOT NULL,
  "due_at" timestamptz NOT NULL,
  PRIMARY KEY ("id"));

CREATE TABLE IF NOT EXISTS "public"."sexton_sweep" (
  "id" bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY NOT NULL,
  "link" text COLLATE "C" NOT NULL,
  "label" text NOT NULL,
  "key_values" bytea NOT NULL);

CREATE TABLE IF NOT EXISTS "public"."sexton_delivery" (
  "id" bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY NOT NULL,
  "target" text COLLATE "C" NOT NULL,
  "step" bigint NOT NULL,
  "line" text COLLATE "C" NOT NULL,
  "deletion" bigint,
  "delete_event_id" text COLLATE "C",
  "event_id" text COLLATE "C",
  "row_table" text,
  "entity_type" text COLLATE "C",
  "entity_id" text,
  "row_columns" text NOT NULL,
  "key_size" bigint NOT NULL,
  "row_values" bytea NOT NULL,
  "is_unread" bigint NOT NULL,
  "created_at" timestamptz NOT NULL,
  "attempts" bigint NOT NULL,
  "tried_at" timestamptz,
  "next_try" timestamptz NOT NULL,
  "last_error" text);

CREATE INDEX IF NOT EXISTS "sexton_delivery_by_target" ON "public"."sexton_delivery" ("target", "next_try", "id");

CREATE INDEX IF NOT EXISTS "sexton_delivery_by_line" ON "public"."sexton_delivery" ("line", "id");

CREATE INDEX IF NOT EXISTS "sexton_delivery_by_deletion" ON "public"."sexton_delivery" ("deletion") WHERE "deletion" IS NOT NULL;

CREATE INDEX IF NOT EXISTS "sexton_delivery_by_entity_type" ON "public"."sexton_delivery" ("entity_type", "entity_id") WHERE "entity_type" IS NOT NULL;

CREATE TABLE IF NOT EXISTS "public"."sexton_delivered" (
  "deletion" bigint NOT NULL,
  "target" text COLLATE "C" NOT NULL,
  "marks" bigint NOT NULL,
  "purges" bigint NOT NULL,
  "unread" bigint NOT NULL,
  "given_up" bigint NOT NULL,
  PRIMARY KEY ("deletion", "target"));

CREATE TABLE IF NOT EXISTS "public"."sexton_route" (
  "target" text COLLATE "C" NOT NULL,
  "holder" text COLLATE "C",
  "held_until" timestamptz,
  "failures" bigint NOT NULL DEFAULT 0,
  "tried_at" timestamptz,
  "next_try" timestamptz,
  "last_error" text,
  PRIMARY KEY ("target"));

CREATE TABLE IF NOT EXISTS "public"."sexton_sample" (
  "series" text NOT NULL,
  "taken_at" timestamptz NOT NULL,
  "reading" bigint NOT NULL,
  PRIMARY KEY ("series", "taken_at"));

CREATE INDEX IF NOT EXISTS "sexton_sample_by_taken_at" ON "public"."sexton_sample" ("taken_at");

CREATE TABLE IF NOT EXISTS "public"."sexton_run" (
  "id" bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY NOT NULL,
  "policy" text NOT NULL,
  "began_at" timestamptz NOT NULL,
  "took_ms" bigint NOT NULL,
  "complete" bigint NOT NULL,
  "blocked" bigint NOT NULL,
  "counts" text);

CREATE INDEX IF NOT EXISTS "sexton_run_by_policy" ON "public"."sexton_run" ("policy", "id");

CREATE TABLE IF NOT EXISTS "public"."sexton_idempotency" (
  "digest" text COLLATE "C" NOT NULL,
  "request_digest" text COLLATE "C" NOT NULL,
  "request_id" text COLLATE "C" NOT NULL,
  "created_at" timestamptz NOT NULL,
  "busy_until" timestamptz,
  "status" bigint,
  "response" text,
  PRIMARY KEY ("digest"));

CREATE INDEX IF NOT EXISTS "sexton_idempotency_by_created_at" ON "public"."sexton_idempotency" ("created_at");

UPDATE "public"."sexton_control" SET version = 2;

INSERT INTO "public"."sexton_object" ("name", "digest") VALUES ('view 	sexton_deleted','begun') ON CONFLICT ("name") DO NOTHING;

CREATE OR REPLACE VIEW "public"."sexton_deleted" AS
SELECT c.entity_type, c.entity_id FROM "public"."sexton_claim" AS c WHERE c.entity_type IS NOT NULL
  AND NOT EXISTS (SELECT 1 FROM "public"."sexton_claim" AS o WHERE o.entity_type = c.entity_type AND o.entity_id = c.entity_id AND o.deletion < c.deletion)
UNION ALL
SELECT r.entity_type, r.entity_id FROM "public"."sexton_request" AS r WHERE r.status = 'new'
  AND NOT EXISTS (SELECT 1 FROM "public"."sexton_claim" AS o WHERE o.entity_type = r.entity_type AND o.entity_id = r.entity_id)
  AND NOT EXISTS (SELECT 1 FROM "public"."sexton_request" AS o WHERE o.entity_type = r.entity_type AND o.entity_id = r.entity_id AND o.status = 'new' AND o.id < r.id);

CREATE OR REPLACE FUNCTION "public"."sexton_16a9428e68633a57"() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, "public", pg_temp SET enable_seqscan = off SET jit = off AS $sexton$
#variable_conflict use_column
DECLARE sexton_who text;
BEGIN
  IF ((NEW."id" IS DISTINCT FROM OLD."id")) THEN
  IF EXISTS (SELECT FROM "public"."sexton_claim" AS sexton_c WHERE sexton_c.target = 227263231189303 AND sexton_c.row_key = ((NEW."id"::text COLLATE "C"))) THEN
    SELECT coalesce(sexton_t.entity_type, sexton_c.entity_type) || ' ' || coalesce(sexton_t.entity_id, sexton_c.entity_id) INTO sexton_who FROM "public"."sexton_claim" AS sexton_c LEFT JOIN "public"."sexton_tombstone" AS sexton_t ON sexton_t.id = sexton_c.deletion
      WHERE sexton_c.target = 227263231189303 AND sexton_c.row_key = ((NEW."id"::text COLLATE "C")) LIMIT 1;
    IF FOUND AND current_setting('sexton.at_work', true) IS DISTINCT FROM 'on' THEN
      RAISE integrity_constraint_violation USING MESSAGE = concat('sexton: ', sexton_who, ' is deleted');
    END IF;
  END IF;
  END IF;
  IF EXISTS (SELECT FROM "public"."sexton_claim" AS sexton_c WHERE sexton_c.target = 227263231189303 AND sexton_c.row_key = ((OLD."id"::text COLLATE "C"))) THEN
    SELECT coalesce(sexton_t.entity_type, sexton_c.entity_type) || ' ' || coalesce(sexton_t.entity_id, sexton_c.entity_id) INTO sexton_who FROM "public"."sexton_claim" AS sexton_c LEFT JOIN "public"."sexton_tombstone" AS sexton_t ON sexton_t.id = sexton_c.deletion
      WHERE sexton_c.target = 227263231189303 AND sexton_c.row_key = ((OLD."id"::text COLLATE "C")) AND ((sexton_c.is_root = 1 OR sexton_t.status = 'confirmed' OR 1 = 1 AND NOT 1 = 0) OR ((NEW."id" IS DISTINCT FROM OLD."id"))) LIMIT 1;
    IF FOUND AND current_setting('sexton.at_work', true) IS DISTINCT FROM 'on' THEN
      RAISE integrity_constraint_violation USING MESSAGE = concat('sexton: ', sexton_who, ' is deleted, so this row of users cannot change');
    END IF;
  END IF;
  RETURN NEW;
END
$sexton$;

REVOKE ALL ON FUNCTION "public"."sexton_16a9428e68633a57"() FROM PUBLIC;

DROP TRIGGER IF EXISTS "sexton_16a9428e68633a57" ON "public"."users";

CREATE TRIGGER "sexton_16a9428e68633a57" BEFORE UPDATE ON "public"."users" FOR EACH ROW EXECUTE FUNCTION "public"."sexton_16a9428e68633a57"();

CREATE OR REPLACE FUNCTION "public"."sexton_2991aaa0cacd9f1f"() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, "public", pg_temp SET enable_seqscan = off SET jit = off AS $sexton$
#variable_conflict use_column
DECLARE sexton_who text;
BEGIN
  IF 1 = 1 THEN
    INSERT INTO "public"."sexton_claim" (deletion, target, row_key, is_root, entity_type, entity_id, revision) SELECT -NEW.id, 227263231189303, ((NEW.entity_id::text COLLATE "C")), 1, NEW.entity_type, NEW.entity_id, 0 FROM (SELECT 1 AS one) AS sexton_one WHERE NEW.entity_type = 'user';
  END IF;
  RETURN NEW;
END
$sexton$;

REVOKE ALL ON FUNCTION "public"."sexton_2991aaa0cacd9f1f"() FROM PUBLIC;

DROP TRIGGER IF EXISTS "sexton_2991aaa0cacd9f1f" ON "public"."sexton_request";

CREATE TRIGGER "sexton_2991aaa0cacd9f1f" AFTER INSERT ON "public"."sexton_request" FOR EACH ROW EXECUTE FUNCTION "public"."sexton_2991aaa0cacd9f1f"();

CREATE OR REPLACE FUNCTION "public"."sexton_61432ad186657a51"() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, "public", pg_temp SET enable_seqscan = off SET jit = off AS $sexton$
#variable_conflict use_column
DECLARE sexton_who text;
BEGIN
  IF 1 = 1 THEN
    RAISE integrity_constraint_violation USING MESSAGE = concat('sexton: ', sexton_who, 'the audit log only grows');
  END IF;
  RETURN NEW;
END
$sexton$;

REVOKE ALL ON FUNCTION "public"."sexton_61432ad186657a51"() FROM PUBLIC;

DROP TRIGGER IF EXISTS "sexton_61432ad186657a51" ON "public"."sexton_audit";

CREATE TRIGGER "sexton_61432ad186657a51" BEFORE UPDATE ON "public"."sexton_audit" FOR EACH ROW EXECUTE FUNCTION "public"."sexton_61432ad186657a51"();

CREATE OR REPLACE FUNCTION "public"."sexton_c921a810e73dfe2f"() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, "public", pg_temp SET enable_seqscan = off SET jit = off AS $sexton$
#variable_conflict use_column
DECLARE sexton_who text;
BEGIN
  IF 1 = 1 THEN
    RAISE integrity_constraint_violation USING MESSAGE = concat('sexton: ', sexton_who, 'the audit log only grows');
  END IF;
  RETURN OLD;
END
$sexton$;

REVOKE ALL ON FUNCTION "public"."sexton_c921a810e73dfe2f"() FROM PUBLIC;

DROP TRIGGER IF EXISTS "sexton_c921a810e73dfe2f" ON "public"."sexton_audit";

CREATE TRIGGER "sexton_c921a810e73dfe2f" BEFORE DELETE ON "public"."sexton_audit" FOR EACH ROW WHEN (current_setting('sexton.at_work', true) IS DISTINCT FROM 'on') EXECUTE FUNCTION "public"."sexton_c921a810e73dfe2f"();

CREATE OR REPLACE FUNCTION "public"."sexton_df0f9f63c1785de1"() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, "public", pg_temp SET enable_seqscan = off SET jit = off AS $sexton$
#variable_conflict use_column
DECLARE sexton_who text;
BEGIN
  IF EXISTS (SELECT FROM "public"."sexton_claim" AS sexton_c WHERE sexton_c.target = 227263231189303 AND sexton_c.row_key = ((NEW."id"::text COLLATE "C"))) THEN
    SELECT coalesce(sexton_t.entity_type, sexton_c.entity_type) || ' ' || coalesce(sexton_t.entity_id, sexton_c.entity_id) INTO sexton_who FROM "public"."sexton_claim" AS sexton_c LEFT JOIN "public"."sexton_tombstone" AS sexton_t ON sexton_t.id = sexton_c.deletion
      WHERE sexton_c.target = 227263231189303 AND sexton_c.row_key = ((NEW."id"::text COLLATE "C")) LIMIT 1;
    IF FOUND AND current_setting('sexton.at_work', true) IS DISTINCT FROM 'on' THEN
      RAISE integrity_constraint_violation USING MESSAGE = concat('sexton: ', sexton_who, ' is deleted');
    END IF;
  END IF;
  RETURN NEW;
END
$sexton$;

REVOKE ALL ON FUNCTION "public"."sexton_df0f9f63c1785de1"() FROM PUBLIC;

DROP TRIGGER IF EXISTS "sexton_df0f9f63c1785de1" ON "public"."users";

CREATE TRIGGER "sexton_df0f9f63c1785de1" BEFORE INSERT ON "public"."users" FOR EACH ROW EXECUTE FUNCTION "public"."sexton_df0f9f63c1785de1"();

DELETE FROM "public"."sexton_object";

INSERT INTO "public"."sexton_object" ("name", "digest") VALUES ('point 227263231189303','users(id) as entity user'), ('view 	sexton_deleted','42516cb0cde0cad70a710194e5398028229ce198379853ba65d581db5b2e22fe') ;

UPDATE "public"."sexton_tombstone" SET stage = 0 WHERE status IN ('pending', 'blocked');

UPDATE "public"."sexton_stream" SET changes = changes + 1;

UPDATE "public"."sexton_control" SET generation = '707970f6151535182e07340751ea3bad83ab5cbc0f1ad1c65b014e9b1836ea9f', graph = '{"entities":{"user":{"columns":[],"table":"users"}},"keys":[],"links":[],"owners":{},"service":"users"}';


DELETE FROM users;
INSERT INTO users OVERRIDING SYSTEM VALUE VALUES (3);
INSERT INTO users OVERRIDING SYSTEM VALUE VALUES (4);
INSERT INTO users OVERRIDING SYSTEM VALUE VALUES (5);
INSERT INTO users OVERRIDING SYSTEM VALUE VALUES (6);
INSERT INTO users OVERRIDING SYSTEM VALUE VALUES (7);
INSERT INTO users OVERRIDING SYSTEM VALUE VALUES (8);
INSERT INTO users OVERRIDING SYSTEM VALUE VALUES (9);
DELETE FROM sexton_answer;
INSERT INTO sexton_answer OVERRIDING SYSTEM VALUE VALUES ('366e95ce-8f31-4c79-97f6-2a8577a0be8e', 'orders', 4, 1798561087713, '{"orders":{"orders":{"deleted":1}}}', '2026-12-29 16:18:08.002102+00:00');
INSERT INTO sexton_answer OVERRIDING SYSTEM VALUE VALUES ('2aee2321-8f83-41a0-b220-9f81977124d6', 'orders', 2, 1798561089634, NULL, '2026-12-29 16:18:09.926503+00:00');
INSERT INTO sexton_answer OVERRIDING SYSTEM VALUE VALUES ('ac055f10-ad53-41bc-870c-b2221451e911', 'orders', 2, 1798561089634, NULL, '2026-12-29 16:18:09.926503+00:00');
INSERT INTO sexton_answer OVERRIDING SYSTEM VALUE VALUES ('06030a1d-ac52-40f4-9922-e87ba333179e', 'orders', 4, 1798561090269, '{"orders":{"orders":{"deleted":1}}}', '2026-12-29 16:18:10.545394+00:00');
INSERT INTO sexton_audit OVERRIDING SYSTEM VALUE VALUES (1, '2026-12-29 16:18:03.962871+00:00', 'installed', NULL, NULL, NULL, 'root', NULL, 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', 'format version 2', '8ed4840340312d2832ce683301230b1cfb0efbd4c8f4f0213fc8aabf6936818a');
INSERT INTO sexton_audit OVERRIDING SYSTEM VALUE VALUES (2, '2026-12-29 16:18:06.309964+00:00', 'requested', 'user', '1', '366e95ce-8f31-4c79-97f6-2a8577a0be8e', 'root', NULL, 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', 'by command', 'abda55268f324360a46f903c54849d3707896599773afce50143dad1af804521');
INSERT INTO sexton_audit OVERRIDING SYSTEM VALUE VALUES (3, '2026-12-29 16:18:07.342853+00:00', 'purged', 'user', '1', '366e95ce-8f31-4c79-97f6-2a8577a0be8e', 'root', NULL, 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', '{"users":{"deleted":1}}', '86b4649b53823d9b37cf45a7115c74349086e3cbc8d4ff594d7db11c96c298ce');
INSERT INTO sexton_audit OVERRIDING SYSTEM VALUE VALUES (4, '2026-12-29 16:18:08.874047+00:00', 'requested', 'user', '2', '06030a1d-ac52-40f4-9922-e87ba333179e', 'ann', NULL, 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', 'by command', '499f6d75953c16889561fc5611c55af6fef06658ee194c8a8e2807a398c327e3');
INSERT INTO sexton_audit OVERRIDING SYSTEM VALUE VALUES (5, '2026-12-29 16:18:09.057733+00:00', 'requested', 'user', '3', 'ac055f10-ad53-41bc-870c-b2221451e911', 'root', NULL, 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', 'by command', '72f9bbf5ce5bc5c23af6c69aa570144c19e8330ef6eb7d2a7fdfafa058890aa7');
INSERT INTO sexton_audit OVERRIDING SYSTEM VALUE VALUES (6, '2026-12-29 16:18:09.057733+00:00', 'requested', 'user', '4', '2aee2321-8f83-41a0-b220-9f81977124d6', 'root', NULL, 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', 'by command', '8d5dc77a71099014bbe8bca4185817d511909d380ad6ab75981024745ce8a2b9');
INSERT INTO sexton_audit OVERRIDING SYSTEM VALUE VALUES (7, '2026-12-29 16:18:09.954066+00:00', 'purged', 'user', '2', '06030a1d-ac52-40f4-9922-e87ba333179e', 'ann', NULL, 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', '{"users":{"deleted":1}}', '0c10087a5e693462b26ce0e8ce6876edc136d6d822dd04a1e34c3094e84315ee');
INSERT INTO sexton_audit OVERRIDING SYSTEM VALUE VALUES (8, '2026-12-29 16:18:11.444234+00:00', 'restored', 'user', '3', 'ac055f10-ad53-41bc-870c-b2221451e911', 'root', NULL, 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', NULL, '65ca1c4cacde8d6e64d948002e90f330c3aa49e13ae06bee435b5df176cd2f02');
INSERT INTO sexton_audit OVERRIDING SYSTEM VALUE VALUES (9, '2026-12-29 16:18:11.598915+00:00', 'held', 'user', '5', NULL, 'root', 'lawsuit', 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', NULL, '1f60938b7ec02482b7bde72eb7454793bf8baad8b74a9e3c53e44c2e6d59e159');
INSERT INTO sexton_audit OVERRIDING SYSTEM VALUE VALUES (10, '2026-12-29 16:18:12.741458+00:00', 'requested', 'user', '6', '1a886339-0f97-4da6-922a-48e0c0c95bc1', 'root', NULL, 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', 'by command', '0380be53ca12b0609e7425930cb5e582ef777d0cdb2dd666a8bad0a53bbd5fcd');
INSERT INTO sexton_audit OVERRIDING SYSTEM VALUE VALUES (11, '2026-12-29 16:18:13.468809+00:00', 'requested', 'user', '7', '46b0eb89-7d46-4caa-8bc1-104fa6b4a4ea', 'root', NULL, 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', 'by command', '94136dbc188e0f27e774594fef3740a36784a646e5d70c731097d33a21298393');
DELETE FROM sexton_control;
INSERT INTO sexton_control OVERRIDING SYSTEM VALUE VALUES (1, 2, NULL, NULL, 'c3cc2f62-a5e5-467f-904b-4aaf52aec1be', '707970f6151535182e07340751ea3bad83ab5cbc0f1ad1c65b014e9b1836ea9f', '{"entities":{"user":{"columns":[],"table":"users"}},"keys":[],"links":[],"owners":{},"service":"users"}');
DELETE FROM sexton_counter;
INSERT INTO sexton_counter OVERRIDING SYSTEM VALUE VALUES (1, 6, 11, '94136dbc188e0f27e774594fef3740a36784a646e5d70c731097d33a21298393', NULL, 0);
DELETE FROM sexton_history;
INSERT INTO sexton_history OVERRIDING SYSTEM VALUE VALUES (1, 'user', '1', '366e95ce-8f31-4c79-97f6-2a8577a0be8e', '59d9edcb-0435-4313-b497-aaf4ac761276', 'command', 'root', NULL, NULL, NULL, '\x0131', '2026-12-29 16:18:06.309964+00:00', 'purged', 3, 2, '2026-12-29 16:18:06.309964+00:00', '2026-12-29 16:18:07.342853+00:00', '2026-12-29 16:18:07.342853+00:00', NULL, NULL, '{"users":{"deleted":1}}', NULL, NULL, 3, NULL, 0, 4, 20, 0, 0, NULL, '{"orders":{"orders":{"deleted":1}}}');
DELETE FROM sexton_hold;
INSERT INTO sexton_hold OVERRIDING SYSTEM VALUE VALUES ('user', '5', '5', 'root', 'lawsuit', '2026-12-29 16:18:11.598915+00:00');
DELETE FROM sexton_lease;
INSERT INTO sexton_lease OVERRIDING SYSTEM VALUE VALUES (1, 13, '', NULL);
DELETE FROM sexton_object;
INSERT INTO sexton_object OVERRIDING SYSTEM VALUE VALUES ('point 227263231189303', 'users(id) as entity user');
INSERT INTO sexton_object OVERRIDING SYSTEM VALUE VALUES ('view 	sexton_deleted', '42516cb0cde0cad70a710194e5398028229ce198379853ba65d581db5b2e22fe');
DELETE FROM sexton_outbox;
INSERT INTO sexton_outbox OVERRIDING SYSTEM VALUE VALUES (1, '19156d42-9f53-4de3-bc07-017d449d6248', 'service', 'users', 'SubscriberAnnounced', '{"entityTypes":[],"eventId":"19156d42-9f53-4de3-bc07-017d449d6248","eventType":"SubscriberAnnounced","metadata":{"installation":"c3cc2f62-a5e5-467f-904b-4aaf52aec1be","sourceService":"users"},"occurredAt":"2026-12-29T16:18:04.758Z","ownedTypes":["user"]}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:04.758272+00:00');
INSERT INTO sexton_outbox OVERRIDING SYSTEM VALUE VALUES (2, '366e95ce-8f31-4c79-97f6-2a8577a0be8e', 'user', '1', 'EntityDeleted', '{"entityId":"1","entityType":"user","eventId":"366e95ce-8f31-4c79-97f6-2a8577a0be8e","eventType":"EntityDeleted","managed":true,"metadata":{"installation":"c3cc2f62-a5e5-467f-904b-4aaf52aec1be","sourceService":"users"},"occurredAt":"2026-12-29T16:18:06.309Z","operatorId":"root","purgeAt":"2026-12-29T16:18:06.309Z"}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:06.309964+00:00');
INSERT INTO sexton_outbox OVERRIDING SYSTEM VALUE VALUES (3, 'd93e2f78-a218-4a90-bb82-05e1bb1c07a3', 'user', '1', 'EntityPurgeProposed', '{"deleteEventId":"366e95ce-8f31-4c79-97f6-2a8577a0be8e","entityId":"1","entityType":"user","eventId":"d93e2f78-a218-4a90-bb82-05e1bb1c07a3","eventType":"EntityPurgeProposed","managed":true,"metadata":{"installation":"c3cc2f62-a5e5-467f-904b-4aaf52aec1be","sourceService":"users"},"occurredAt":"2026-12-29T16:18:06.309Z","operatorId":"root"}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:06.309964+00:00');
INSERT INTO sexton_outbox OVERRIDING SYSTEM VALUE VALUES (4, '5f3ac58a-ad8f-4a3c-a25d-23fed7636cc6', 'user', '1', 'EntityHardDeleteRequested', '{"deleteEventId":"366e95ce-8f31-4c79-97f6-2a8577a0be8e","entityId":"1","entityType":"user","eventId":"5f3ac58a-ad8f-4a3c-a25d-23fed7636cc6","eventType":"EntityHardDeleteRequested","managed":true,"metadata":{"installation":"c3cc2f62-a5e5-467f-904b-4aaf52aec1be","sourceService":"users"},"occurredAt":"2026-12-29T16:18:07.359Z","operatorId":"root"}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:07.359225+00:00');
INSERT INTO sexton_outbox OVERRIDING SYSTEM VALUE VALUES (5, '06030a1d-ac52-40f4-9922-e87ba333179e', 'user', '2', 'EntityDeleted', '{"entityId":"2","entityType":"user","eventId":"06030a1d-ac52-40f4-9922-e87ba333179e","eventType":"EntityDeleted","managed":true,"metadata":{"installation":"c3cc2f62-a5e5-467f-904b-4aaf52aec1be","sourceService":"users"},"occurredAt":"2026-12-29T16:18:08.874Z","operatorId":"ann","purgeAt":"2026-12-29T16:18:08.874Z"}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:08.874047+00:00');
INSERT INTO sexton_outbox OVERRIDING SYSTEM VALUE VALUES (6, '9301ad65-5f33-4f41-9fae-a265ca7a3ea1', 'user', '2', 'EntityPurgeProposed', '{"deleteEventId":"06030a1d-ac52-40f4-9922-e87ba333179e","entityId":"2","entityType":"user","eventId":"9301ad65-5f33-4f41-9fae-a265ca7a3ea1","eventType":"EntityPurgeProposed","managed":true,"metadata":{"installation":"c3cc2f62-a5e5-467f-904b-4aaf52aec1be","sourceService":"users"},"occurredAt":"2026-12-29T16:18:08.874Z","operatorId":"ann"}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:08.874047+00:00');
INSERT INTO sexton_outbox OVERRIDING SYSTEM VALUE VALUES (7, 'ac055f10-ad53-41bc-870c-b2221451e911', 'user', '3', 'EntityDeleted', '{"entityId":"3","entityType":"user","eventId":"ac055f10-ad53-41bc-870c-b2221451e911","eventType":"EntityDeleted","managed":true,"metadata":{"installation":"c3cc2f62-a5e5-467f-904b-4aaf52aec1be","sourceService":"users"},"occurredAt":"2026-12-29T16:18:09.057Z","operatorId":"root","purgeAt":"2036-12-26T16:18:09.057Z"}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:09.057733+00:00');
INSERT INTO sexton_outbox OVERRIDING SYSTEM VALUE VALUES (8, '2aee2321-8f83-41a0-b220-9f81977124d6', 'user', '4', 'EntityDeleted', '{"entityId":"4","entityType":"user","eventId":"2aee2321-8f83-41a0-b220-9f81977124d6","eventType":"EntityDeleted","managed":true,"metadata":{"installation":"c3cc2f62-a5e5-467f-904b-4aaf52aec1be","sourceService":"users"},"occurredAt":"2026-12-29T16:18:09.057Z","operatorId":"root","purgeAt":"2036-12-26T16:18:09.057Z"}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:09.057733+00:00');
INSERT INTO sexton_outbox OVERRIDING SYSTEM VALUE VALUES (9, '5c0c9a2c-b2e6-4207-bee0-972908b03694', 'user', '2', 'EntityHardDeleteRequested', '{"deleteEventId":"06030a1d-ac52-40f4-9922-e87ba333179e","entityId":"2","entityType":"user","eventId":"5c0c9a2c-b2e6-4207-bee0-972908b03694","eventType":"EntityHardDeleteRequested","managed":true,"metadata":{"installation":"c3cc2f62-a5e5-467f-904b-4aaf52aec1be","sourceService":"users"},"occurredAt":"2026-12-29T16:18:09.962Z","operatorId":"ann"}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:09.962649+00:00');
INSERT INTO sexton_outbox OVERRIDING SYSTEM VALUE VALUES (10, '7db70b0e-1e35-4950-9508-8f42680d1781', 'user', '3', 'EntityRestored', '{"deleteEventId":"ac055f10-ad53-41bc-870c-b2221451e911","entityId":"3","entityType":"user","eventId":"7db70b0e-1e35-4950-9508-8f42680d1781","eventType":"EntityRestored","managed":true,"metadata":{"installation":"c3cc2f62-a5e5-467f-904b-4aaf52aec1be","sourceService":"users"},"occurredAt":"2026-12-29T16:18:11.444Z","operatorId":"root"}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:11.444234+00:00');
INSERT INTO sexton_outbox OVERRIDING SYSTEM VALUE VALUES (11, '1a886339-0f97-4da6-922a-48e0c0c95bc1', 'user', '6', 'EntityDeleted', '{"entityId":"6","entityType":"user","eventId":"1a886339-0f97-4da6-922a-48e0c0c95bc1","eventType":"EntityDeleted","managed":true,"metadata":{"installation":"c3cc2f62-a5e5-467f-904b-4aaf52aec1be","sourceService":"users"},"occurredAt":"2026-12-29T16:18:12.741Z","operatorId":"root","purgeAt":"2026-12-29T16:18:12.741Z"}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:12.741458+00:00');
INSERT INTO sexton_outbox OVERRIDING SYSTEM VALUE VALUES (12, '5e23c3b6-6d85-4fad-a599-c9972c279ee9', 'user', '6', 'EntityPurgeProposed', '{"deleteEventId":"1a886339-0f97-4da6-922a-48e0c0c95bc1","entityId":"6","entityType":"user","eventId":"5e23c3b6-6d85-4fad-a599-c9972c279ee9","eventType":"EntityPurgeProposed","managed":true,"metadata":{"installation":"c3cc2f62-a5e5-467f-904b-4aaf52aec1be","sourceService":"users"},"occurredAt":"2026-12-29T16:18:12.785Z","operatorId":"root"}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:12.785549+00:00');
INSERT INTO sexton_outbox OVERRIDING SYSTEM VALUE VALUES (13, '46b0eb89-7d46-4caa-8bc1-104fa6b4a4ea', 'user', '7', 'EntityDeleted', '{"entityId":"7","entityType":"user","eventId":"46b0eb89-7d46-4caa-8bc1-104fa6b4a4ea","eventType":"EntityDeleted","managed":true,"metadata":{"installation":"c3cc2f62-a5e5-467f-904b-4aaf52aec1be","sourceService":"users"},"occurredAt":"2026-12-29T16:18:13.468Z","operatorId":"root","purgeAt":"2036-12-26T16:18:13.468Z"}', 'pending', 1, '2026-12-29 16:18:13.735651+00:00', NULL, '2026-12-29 16:18:13.468809+00:00');
DELETE FROM sexton_position;
INSERT INTO sexton_position OVERRIDING SYSTEM VALUE VALUES ('events', 0, 19, 18, 'c37724555c4f56d56228a5b48f9e0899c7a5ca1dfad668ec9a623044f62e8187');
DELETE FROM sexton_request;
INSERT INTO sexton_request OVERRIDING SYSTEM VALUE VALUES (1, 'user', '8', NULL, NULL, NULL, NULL, 'request', 'new', NULL, NULL, '2026-12-29 16:18:13.496724+00:00');
DELETE FROM sexton_service;
INSERT INTO sexton_service OVERRIDING SYSTEM VALUE VALUES ('orders', 'user', '2026-12-29 16:18:05.047000+00:00');
DELETE FROM sexton_stream;
INSERT INTO sexton_stream OVERRIDING SYSTEM VALUE VALUES (1, 'service users
user owned ', '2026-12-29 16:18:04.758272+00:00', 0, NULL);
DELETE FROM sexton_tombstone;
INSERT INTO sexton_tombstone OVERRIDING SYSTEM VALUE VALUES (4, 'user', '4', '2aee2321-8f83-41a0-b220-9f81977124d6', '1a9ff652-61ad-4e9c-8ce3-85443b4d8b30', 'command', 'root', NULL, NULL, NULL, '\x0134', '2026-12-29 16:18:09.057733+00:00', 'pending', 1, 1, '2036-12-26 16:18:09.057733+00:00', '2026-12-29 16:18:09.057733+00:00', NULL, NULL, NULL, '{}', NULL, NULL, 1, '2036-12-26 16:18:09.057733+00:00', 0, 1, 9, 0, 0, NULL, NULL);
INSERT INTO sexton_tombstone OVERRIDING SYSTEM VALUE VALUES (2, 'user', '2', '06030a1d-ac52-40f4-9922-e87ba333179e', '94140d31-bd97-41fb-9be4-7937f6e0b183', 'command', 'ann', NULL, NULL, NULL, '\x0132', '2026-12-29 16:18:08.874047+00:00', 'purged', 3, 2, '2026-12-29 16:18:08.874047+00:00', '2026-12-29 16:18:09.954066+00:00', '2126-12-05 16:18:09.954066+00:00', NULL, NULL, '{"users":{"deleted":1}}', NULL, NULL, 3, NULL, 0, 4, 20, 0, 0, NULL, '{"orders":{"orders":{"deleted":1}}}');
INSERT INTO sexton_tombstone OVERRIDING SYSTEM VALUE VALUES (3, 'user', '3', 'ac055f10-ad53-41bc-870c-b2221451e911', '1a9ff652-61ad-4e9c-8ce3-85443b4d8b30', 'command', 'root', NULL, NULL, NULL, '\x0133', '2026-12-29 16:18:09.057733+00:00', 'restored', 1, 2, '2036-12-26 16:18:09.057733+00:00', '2026-12-29 16:18:11.444234+00:00', '2126-12-05 16:18:11.444234+00:00', NULL, NULL, '{}', NULL, NULL, 3, NULL, 0, 3, 19, 0, 0, NULL, NULL);
INSERT INTO sexton_tombstone OVERRIDING SYSTEM VALUE VALUES (5, 'user', '6', '1a886339-0f97-4da6-922a-48e0c0c95bc1', 'c16218ed-cbc7-4d2d-8c85-17bedee7c38e', 'command', 'root', NULL, NULL, NULL, '\x0136', '2026-12-29 16:18:12.741458+00:00', 'pending', 1, 1, '2026-12-29 16:18:12.741458+00:00', '2026-12-29 16:18:12.741458+00:00', NULL, NULL, NULL, '{}', NULL, NULL, 1, NULL, 0, 2, 10, 0, 0, 'orders', NULL);
INSERT INTO sexton_tombstone OVERRIDING SYSTEM VALUE VALUES (6, 'user', '7', '46b0eb89-7d46-4caa-8bc1-104fa6b4a4ea', 'edc6c2ca-ac9d-463f-bf69-9995be6e3ee8', 'command', 'root', NULL, NULL, NULL, '\x0137', '2026-12-29 16:18:13.468809+00:00', 'pending', 1, 1, '2036-12-26 16:18:13.468809+00:00', '2026-12-29 16:18:13.468809+00:00', NULL, NULL, NULL, '{}', NULL, NULL, 1, '2026-12-29 16:18:13.476956+00:00', 0, 1, 0, 0, 0, 'orders', NULL);
DELETE FROM sexton_claim;
INSERT INTO sexton_claim OVERRIDING SYSTEM VALUE VALUES (2, 227263231189303, '2', '\x0132', 1, 'user', '2', 1, NULL);
INSERT INTO sexton_claim OVERRIDING SYSTEM VALUE VALUES (4, 227263231189303, '4', '\x0134', 1, 'user', '4', 1, NULL);
INSERT INTO sexton_claim OVERRIDING SYSTEM VALUE VALUES (5, 227263231189303, '6', '\x0136', 1, 'user', '6', 1, NULL);
INSERT INTO sexton_claim OVERRIDING SYSTEM VALUE VALUES (6, 227263231189303, '7', '\x0137', 1, 'user', '7', 1, NULL);
INSERT INTO sexton_claim OVERRIDING SYSTEM VALUE VALUES (-1, 227263231189303, '8', NULL, 1, 'user', '8', 0, NULL);
ALTER TABLE sexton_outbox ALTER id RESTART 100;
ALTER TABLE sexton_request ALTER id RESTART 100;
