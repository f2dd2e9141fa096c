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

INSERT INTO "public"."sexton_control" (id, version, installation) VALUES (1, 1, 'bbb27ec1-9632-44a3-af6a-a7e2f161cb96') ON CONFLICT ("id") DO NOTHING;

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

INSERT INTO "public"."sexton_object" ("name", "digest") VALUES ('view 	orders_live','begun') ON CONFLICT ("name") DO NOTHING;

CREATE OR REPLACE VIEW "public"."orders_live" AS
SELECT "orders".* FROM "public"."orders"
WHERE NOT EXISTS (SELECT 1 FROM "public"."sexton_claim" AS sexton_c WHERE sexton_c.target = 166348980919621 AND sexton_c.row_key = (("orders"."user_id"::text COLLATE "C")));

INSERT INTO "public"."sexton_object" ("name", "digest") VALUES ('view 	sexton_deleted','begun') ON CONFLICT ("name") DO NOTHING;

CREATE OR REPLACE VIEW "public"."sexton_deleted" AS
SELECT c.entity_type, c.entity_id FROM "public"."sexton_claim" AS c WHERE c.entity_type IS NOT NULL
  AND NOT EXISTS (SELECT 1 FROM "public"."sexton_claim" AS o WHERE o.entity_type = c.entity_type AND o.entity_id = c.entity_id AND o.deletion < c.deletion)
UNION ALL
SELECT r.entity_type, r.entity_id FROM "public"."sexton_request" AS r WHERE r.status = 'new'
  AND NOT EXISTS (SELECT 1 FROM "public"."sexton_claim" AS o WHERE o.entity_type = r.entity_type AND o.entity_id = r.entity_id)
  AND NOT EXISTS (SELECT 1 FROM "public"."sexton_request" AS o WHERE o.entity_type = r.entity_type AND o.entity_id = r.entity_id AND o.status = 'new' AND o.id < r.id);

CREATE OR REPLACE FUNCTION "public"."sexton_1b054bd4732c3767"() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, "public", pg_temp SET enable_seqscan = off SET jit = off AS $sexton$
#variable_conflict use_column
DECLARE sexton_who text;
BEGIN
  IF EXISTS (SELECT FROM "public"."sexton_claim" AS sexton_c WHERE sexton_c.target = 151212657812070 AND sexton_c.row_key = ((OLD."id"::text COLLATE "C"))) THEN
    SELECT coalesce(sexton_t.entity_type, sexton_c.entity_type) || ' ' || coalesce(sexton_t.entity_id, sexton_c.entity_id) INTO sexton_who FROM "public"."sexton_claim" AS sexton_c LEFT JOIN "public"."sexton_tombstone" AS sexton_t ON sexton_t.id = sexton_c.deletion
      WHERE sexton_c.target = 151212657812070 AND sexton_c.row_key = ((OLD."id"::text COLLATE "C")) AND ((sexton_c.is_root = 1 OR sexton_t.status = 'confirmed' OR (NEW."deleted" IS NULL OR NEW."deleted" = FALSE) AND NOT ((OLD."deleted" IS NULL OR OLD."deleted" = FALSE)) AND NOT ((NEW."user_id" IS DISTINCT FROM OLD."user_id"))) OR ((NEW."id" IS DISTINCT FROM OLD."id"))) LIMIT 1;
    IF FOUND AND current_setting('sexton.at_work', true) IS DISTINCT FROM 'on' THEN
      RAISE integrity_constraint_violation USING MESSAGE = concat('sexton: ', sexton_who, ' is deleted, so this row of orders cannot change');
    END IF;
  END IF;
  IF ((NEW."user_id" IS DISTINCT FROM OLD."user_id")) THEN
  IF EXISTS (SELECT FROM "public"."sexton_claim" AS sexton_c WHERE sexton_c.target = 166348980919621 AND sexton_c.row_key = ((NEW."user_id"::text COLLATE "C"))) THEN
    SELECT coalesce(sexton_t.entity_type, sexton_c.entity_type) || ' ' || coalesce(sexton_t.entity_id, sexton_c.entity_id) INTO sexton_who FROM "public"."sexton_claim" AS sexton_c LEFT JOIN "public"."sexton_tombstone" AS sexton_t ON sexton_t.id = sexton_c.deletion
      WHERE sexton_c.target = 166348980919621 AND sexton_c.row_key = ((NEW."user_id"::text COLLATE "C")) LIMIT 1;
    IF FOUND AND current_setting('sexton.at_work', true) IS DISTINCT FROM 'on' THEN
      RAISE integrity_constraint_violation USING MESSAGE = concat('sexton: ', sexton_who, ' is deleted, so orders(user_id) cannot refer to that');
    END IF;
  END IF;
  END IF;
  RETURN NEW;
END
$sexton$;

REVOKE ALL ON FUNCTION "public"."sexton_1b054bd4732c3767"() FROM PUBLIC;

DROP TRIGGER IF EXISTS "sexton_1b054bd4732c3767" ON "public"."orders";

CREATE TRIGGER "sexton_1b054bd4732c3767" BEFORE UPDATE ON "public"."orders" FOR EACH ROW EXECUTE FUNCTION "public"."sexton_1b054bd4732c3767"();

CREATE OR REPLACE FUNCTION "public"."sexton_2766f1352dc8d2d7"() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, "public", pg_temp SET enable_seqscan = off SET jit = off AS $sexton$
#variable_conflict use_column
DECLARE sexton_who text;
BEGIN
  IF EXISTS (SELECT FROM "public"."sexton_claim" AS sexton_c WHERE sexton_c.target = 166348980919621 AND sexton_c.row_key = ((NEW."user_id"::text COLLATE "C"))) THEN
    SELECT coalesce(sexton_t.entity_type, sexton_c.entity_type) || ' ' || coalesce(sexton_t.entity_id, sexton_c.entity_id) INTO sexton_who FROM "public"."sexton_claim" AS sexton_c LEFT JOIN "public"."sexton_tombstone" AS sexton_t ON sexton_t.id = sexton_c.deletion
      WHERE sexton_c.target = 166348980919621 AND sexton_c.row_key = ((NEW."user_id"::text COLLATE "C")) LIMIT 1;
    IF FOUND AND current_setting('sexton.at_work', true) IS DISTINCT FROM 'on' THEN
      RAISE integrity_constraint_violation USING MESSAGE = concat('sexton: ', sexton_who, ' is deleted, so orders(user_id) cannot refer to that');
    END IF;
  END IF;
  RETURN NEW;
END
$sexton$;

REVOKE ALL ON FUNCTION "public"."sexton_2766f1352dc8d2d7"() FROM PUBLIC;

DROP TRIGGER IF EXISTS "sexton_2766f1352dc8d2d7" ON "public"."orders";

CREATE TRIGGER "sexton_2766f1352dc8d2d7" BEFORE INSERT ON "public"."orders" FOR EACH ROW EXECUTE FUNCTION "public"."sexton_2766f1352dc8d2d7"();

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

CREATE OR REPLACE FUNCTION "public"."sexton_c543ec239b5d259e"() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, "public", pg_temp SET enable_seqscan = off SET jit = off AS $sexton$
#variable_conflict use_column
DECLARE sexton_who text;
BEGIN
  IF ((NEW."user_id" IS DISTINCT FROM OLD."user_id")) THEN
  IF EXISTS (SELECT FROM "public"."sexton_claim" AS sexton_c WHERE sexton_c.target = 151212657812070 AND sexton_c.row_key = ((OLD."id"::text COLLATE "C"))) THEN
    SELECT coalesce(sexton_t.entity_type, sexton_c.entity_type) || ' ' || coalesce(sexton_t.entity_id, sexton_c.entity_id) INTO sexton_who FROM "public"."sexton_claim" AS sexton_c LEFT JOIN "public"."sexton_tombstone" AS sexton_t ON sexton_t.id = sexton_c.deletion
      WHERE sexton_c.target = 151212657812070 AND sexton_c.row_key = ((OLD."id"::text COLLATE "C")) AND sexton_c.is_root = 0 LIMIT 1;
    IF FOUND AND current_setting('sexton.at_work', true) IS DISTINCT FROM 'on' THEN
      INSERT INTO "public"."sexton_move" (deletion) SELECT sexton_c.deletion FROM "public"."sexton_claim" AS sexton_c WHERE sexton_c.target = 151212657812070 AND sexton_c.row_key = ((OLD."id"::text COLLATE "C"));
    END IF;
  END IF;
  END IF;
  RETURN NEW;
END
$sexton$;

REVOKE ALL ON FUNCTION "public"."sexton_c543ec239b5d259e"() FROM PUBLIC;

DROP TRIGGER IF EXISTS "sexton_c543ec239b5d259e" ON "public"."orders";

CREATE TRIGGER "sexton_c543ec239b5d259e" AFTER UPDATE ON "public"."orders" FOR EACH ROW EXECUTE FUNCTION "public"."sexton_c543ec239b5d259e"();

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

CREATE OR REPLACE FUNCTION "public"."sexton_da10f052addf88d9"() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, "public", pg_temp SET enable_seqscan = off SET jit = off AS $sexton$
#variable_conflict use_column
DECLARE sexton_who text;
BEGIN
  IF EXISTS (SELECT FROM "public"."sexton_claim" AS sexton_c WHERE sexton_c.target = 151212657812070 AND sexton_c.row_key = ((NEW."id"::text COLLATE "C"))) THEN
    SELECT coalesce(sexton_t.entity_type, sexton_c.entity_type) || ' ' || coalesce(sexton_t.entity_id, sexton_c.entity_id) INTO sexton_who FROM "public"."sexton_claim" AS sexton_c LEFT JOIN "public"."sexton_tombstone" AS sexton_t ON sexton_t.id = sexton_c.deletion
      WHERE sexton_c.target = 151212657812070 AND sexton_c.row_key = ((NEW."id"::text COLLATE "C")) AND (sexton_c.is_root = 0 OR sexton_t.status = 'purged') LIMIT 1;
    IF FOUND AND current_setting('sexton.at_work', true) IS DISTINCT FROM 'on' THEN
      DELETE FROM "public"."sexton_claim" WHERE target = 151212657812070 AND row_key = ((NEW."id"::text COLLATE "C")) AND (is_root = 0 AND mark IS NULL OR EXISTS (SELECT 1 FROM "public"."sexton_tombstone" AS sexton_t WHERE sexton_t.id = deletion AND (sexton_t.status = 'purged' OR sexton_t.status = 'confirmed' AND is_root = 0)));
      INSERT INTO "public"."sexton_move" (deletion) SELECT deletion FROM "public"."sexton_claim" WHERE target = 151212657812070 AND row_key = ((NEW."id"::text COLLATE "C")) AND is_root = 0;
    END IF;
  END IF;
  RETURN NEW;
END
$sexton$;

REVOKE ALL ON FUNCTION "public"."sexton_da10f052addf88d9"() FROM PUBLIC;

DROP TRIGGER IF EXISTS "sexton_da10f052addf88d9" ON "public"."orders";

CREATE TRIGGER "sexton_da10f052addf88d9" AFTER INSERT ON "public"."orders" FOR EACH ROW EXECUTE FUNCTION "public"."sexton_da10f052addf88d9"();

DELETE FROM "public"."sexton_object";

INSERT INTO "public"."sexton_object" ("name", "digest") VALUES ('point 151212657812070','orders(id) with mark deleted'), ('point 166348980919621','entity user(id) as entity user'), ('view 	orders_live','9659a863a493eda6c202ea33f1997d3bfae78b45ef57109403382385f032fb85'), ('view 	sexton_deleted','42516cb0cde0cad70a710194e5398028229ce198379853ba65d581db5b2e22fe') ;

UPDATE "public"."sexton_tombstone" SET stage = 0 WHERE status IN ('pending', 'blocked');

UPDATE "public"."sexton_stream" SET changes = changes + 1;

UPDATE "public"."sexton_control" SET generation = '5eebcb685f22928b44a989baf84e489349c8aa31560cc37799e6ad1d6bfa3db3', graph = '{"entities":{"user":null},"keys":[],"links":[{"collect":false,"entity":"user","from":{"columns":["user_id"],"table":"orders"},"on_delete":"delete","set":[]}],"owners":{},"service":"orders"}';


DELETE FROM orders;
INSERT INTO orders OVERRIDING SYSTEM VALUE VALUES (50, 5, False);
INSERT INTO orders OVERRIDING SYSTEM VALUE VALUES (70, 7, False);
INSERT INTO orders OVERRIDING SYSTEM VALUE VALUES (80, 8, False);
INSERT INTO orders OVERRIDING SYSTEM VALUE VALUES (90, 9, False);
INSERT INTO orders OVERRIDING SYSTEM VALUE VALUES (40, 4, True);
INSERT INTO orders OVERRIDING SYSTEM VALUE VALUES (30, 3, False);
INSERT INTO orders OVERRIDING SYSTEM VALUE VALUES (60, 6, True);
INSERT INTO sexton_audit OVERRIDING SYSTEM VALUE VALUES (1, '2026-12-29 16:18:04.283339+00:00', 'installed', NULL, NULL, NULL, 'root', NULL, '3451a2f664e309f8541460deb4cc94f860ecb459946c0a22e55de12fcf9f78a1', 'format version 2', '5442cf792186775167a34c63f717d18bbb06dbd4082d4c94f1632337c6d40dec');
INSERT INTO sexton_audit OVERRIDING SYSTEM VALUE VALUES (2, '2026-12-29 16:18:06.905351+00:00', 'requested', 'user', '1', '366e95ce-8f31-4c79-97f6-2a8577a0be8e', 'root', NULL, '3451a2f664e309f8541460deb4cc94f860ecb459946c0a22e55de12fcf9f78a1', 'by service users', 'f67bb52c0ae78b0082d91b468b43d5f8021eb9ef0fb4e7029dc2c90ffa4a543a');
INSERT INTO sexton_audit OVERRIDING SYSTEM VALUE VALUES (3, '2026-12-29 16:18:07.701391+00:00', 'purged', 'user', '1', '366e95ce-8f31-4c79-97f6-2a8577a0be8e', 'root', NULL, '3451a2f664e309f8541460deb4cc94f860ecb459946c0a22e55de12fcf9f78a1', '{"orders":{"deleted":1}}', '16452ec2b72583b936c026a45cfc5f7cc9d220abe81547e17596b5d3b14b8e7e');
INSERT INTO sexton_audit OVERRIDING SYSTEM VALUE VALUES (4, '2026-12-29 16:18:09.597776+00:00', 'requested', 'user', '2', '06030a1d-ac52-40f4-9922-e87ba333179e', 'ann', NULL, '3451a2f664e309f8541460deb4cc94f860ecb459946c0a22e55de12fcf9f78a1', 'by service users', '083fd0f3516512864be97e93a63acbc1ad6160c976bf6feb7adc92f3b2b30067');
INSERT INTO sexton_audit OVERRIDING SYSTEM VALUE VALUES (5, '2026-12-29 16:18:09.597776+00:00', 'requested', 'user', '3', 'ac055f10-ad53-41bc-870c-b2221451e911', 'root', NULL, '3451a2f664e309f8541460deb4cc94f860ecb459946c0a22e55de12fcf9f78a1', 'by service users', '6c80a7fbd6d573da49734a30cb56d61e0c5e51f35b4c12b0550cb2534a1ad1da');
INSERT INTO sexton_audit OVERRIDING SYSTEM VALUE VALUES (6, '2026-12-29 16:18:09.597776+00:00', 'requested', 'user', '4', '2aee2321-8f83-41a0-b220-9f81977124d6', 'root', NULL, '3451a2f664e309f8541460deb4cc94f860ecb459946c0a22e55de12fcf9f78a1', 'by service users', '34529e2fd042345960f3e7daef52601d37e643c3f88d2682fa4b61a5343d883e');
INSERT INTO sexton_audit OVERRIDING SYSTEM VALUE VALUES (7, '2026-12-29 16:18:10.264418+00:00', 'purged', 'user', '2', '06030a1d-ac52-40f4-9922-e87ba333179e', 'ann', NULL, '3451a2f664e309f8541460deb4cc94f860ecb459946c0a22e55de12fcf9f78a1', '{"orders":{"deleted":1}}', '1870343b55d00dcaec369498b7c58ce3baa2bcd0eb23be966cf835a7c15bb93e');
INSERT INTO sexton_audit OVERRIDING SYSTEM VALUE VALUES (8, '2026-12-29 16:18:12.099146+00:00', 'restored', 'user', '3', 'ac055f10-ad53-41bc-870c-b2221451e911', 'root', NULL, '3451a2f664e309f8541460deb4cc94f860ecb459946c0a22e55de12fcf9f78a1', 'from the stream', '47b35a1f4c78e8fd3982775393a150e3847c8be9d605827138f02c8ff1fdbbdf');
INSERT INTO sexton_audit OVERRIDING SYSTEM VALUE VALUES (9, '2026-12-29 16:18:12.993579+00:00', 'requested', 'user', '6', '1a886339-0f97-4da6-922a-48e0c0c95bc1', 'root', NULL, '3451a2f664e309f8541460deb4cc94f860ecb459946c0a22e55de12fcf9f78a1', 'by service users', 'd94340deee95c2ba23f880050622f0769f989935a3615fac03e319f9a5828eca');
DELETE FROM sexton_control;
INSERT INTO sexton_control OVERRIDING SYSTEM VALUE VALUES (1, 2, NULL, NULL, '1a8d7d48-1608-4c36-9b84-55dbdf5fa21d', '5eebcb685f22928b44a989baf84e489349c8aa31560cc37799e6ad1d6bfa3db3', '{"entities":{"user":null},"keys":[],"links":[{"collect":false,"entity":"user","from":{"columns":["user_id"],"table":"orders"},"on_delete":"delete","set":[]}],"owners":{},"service":"orders"}');
DELETE FROM sexton_counter;
INSERT INTO sexton_counter OVERRIDING SYSTEM VALUE VALUES (1, 5, 9, 'd94340deee95c2ba23f880050622f0769f989935a3615fac03e319f9a5828eca', NULL, 0);
DELETE FROM sexton_history;
INSERT INTO sexton_history OVERRIDING SYSTEM VALUE VALUES (1, 'user', '1', '366e95ce-8f31-4c79-97f6-2a8577a0be8e', '366e95ce-8f31-4c79-97f6-2a8577a0be8e', 'stream', 'root', NULL, NULL, NULL, '\x0331', '2026-12-29 16:18:06.309000+00:00', 'purged', 3, 2, '2026-12-29 16:18:06.309000+00:00', '2026-12-29 16:18:07.701391+00:00', '2026-12-29 16:18:07.701391+00:00', NULL, NULL, '{"orders":{"deleted":1}}', 'users', NULL, 3, NULL, 4, 4, 20, 4, 1798561087713, NULL, NULL);
DELETE FROM sexton_lease;
INSERT INTO sexton_lease OVERRIDING SYSTEM VALUE VALUES (1, 15, '', NULL);
DELETE FROM sexton_object;
INSERT INTO sexton_object OVERRIDING SYSTEM VALUE VALUES ('point 151212657812070', 'orders(id) with mark deleted');
INSERT INTO sexton_object OVERRIDING SYSTEM VALUE VALUES ('point 166348980919621', 'entity user(id) as entity user');
INSERT INTO sexton_object OVERRIDING SYSTEM VALUE VALUES ('view 	orders_live', '9659a863a493eda6c202ea33f1997d3bfae78b45ef57109403382385f032fb85');
INSERT INTO sexton_object OVERRIDING SYSTEM VALUE VALUES ('view 	sexton_deleted', '42516cb0cde0cad70a710194e5398028229ce198379853ba65d581db5b2e22fe');
DELETE FROM sexton_outbox;
INSERT INTO sexton_outbox OVERRIDING SYSTEM VALUE VALUES (1, '85e3f5d0-8ed8-41dc-812f-87acfdf914b1', 'service', 'orders', 'SubscriberAnnounced', '{"entityTypes":["user"],"eventId":"85e3f5d0-8ed8-41dc-812f-87acfdf914b1","eventType":"SubscriberAnnounced","metadata":{"installation":"1a8d7d48-1608-4c36-9b84-55dbdf5fa21d","sourceService":"orders"},"occurredAt":"2026-12-29T16:18:05.047Z"}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:05.047355+00:00');
INSERT INTO sexton_outbox OVERRIDING SYSTEM VALUE VALUES (2, '843bfa8d-1b38-4320-8ae4-1fc3f6496242', 'user', '1', 'EntityDeleteConfirmed', '{"deleteEventId":"366e95ce-8f31-4c79-97f6-2a8577a0be8e","entityId":"1","entityType":"user","eventId":"843bfa8d-1b38-4320-8ae4-1fc3f6496242","eventType":"EntityDeleteConfirmed","final":true,"metadata":{"installation":"1a8d7d48-1608-4c36-9b84-55dbdf5fa21d","sourceService":"orders"},"occurredAt":"2026-12-29T16:18:06.939Z","sequence":1798561086939}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:06.939947+00:00');
INSERT INTO sexton_outbox OVERRIDING SYSTEM VALUE VALUES (3, '0aeb1523-9406-4832-ac1b-6aa15a11e21c', 'user', '1', 'EntityPurged', '{"deleteEventId":"366e95ce-8f31-4c79-97f6-2a8577a0be8e","entityId":"1","entityType":"user","eventId":"0aeb1523-9406-4832-ac1b-6aa15a11e21c","eventType":"EntityPurged","metadata":{"installation":"1a8d7d48-1608-4c36-9b84-55dbdf5fa21d","sourceService":"orders"},"occurredAt":"2026-12-29T16:18:07.713Z","sequence":1798561087713,"tables":{"orders":{"deleted":1}}}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:07.713246+00:00');
INSERT INTO sexton_outbox OVERRIDING SYSTEM VALUE VALUES (4, '21649c96-481d-4580-b257-7cca539e2bd8', 'user', '2', 'EntityDeleteConfirmed', '{"deleteEventId":"06030a1d-ac52-40f4-9922-e87ba333179e","entityId":"2","entityType":"user","eventId":"21649c96-481d-4580-b257-7cca539e2bd8","eventType":"EntityDeleteConfirmed","final":true,"metadata":{"installation":"1a8d7d48-1608-4c36-9b84-55dbdf5fa21d","sourceService":"orders"},"occurredAt":"2026-12-29T16:18:09.634Z","sequence":1798561089634}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:09.634597+00:00');
INSERT INTO sexton_outbox OVERRIDING SYSTEM VALUE VALUES (5, '174fde96-1365-436e-b342-7da06eadeef7', 'user', '3', 'EntityDeleteConfirmed', '{"deleteEventId":"ac055f10-ad53-41bc-870c-b2221451e911","entityId":"3","entityType":"user","eventId":"174fde96-1365-436e-b342-7da06eadeef7","eventType":"EntityDeleteConfirmed","metadata":{"installation":"1a8d7d48-1608-4c36-9b84-55dbdf5fa21d","sourceService":"orders"},"occurredAt":"2026-12-29T16:18:09.634Z","sequence":1798561089634}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:09.634597+00:00');
INSERT INTO sexton_outbox OVERRIDING SYSTEM VALUE VALUES (6, '70209706-c868-4525-9cc0-fe156f0e8fd9', 'user', '4', 'EntityDeleteConfirmed', '{"deleteEventId":"2aee2321-8f83-41a0-b220-9f81977124d6","entityId":"4","entityType":"user","eventId":"70209706-c868-4525-9cc0-fe156f0e8fd9","eventType":"EntityDeleteConfirmed","metadata":{"installation":"1a8d7d48-1608-4c36-9b84-55dbdf5fa21d","sourceService":"orders"},"occurredAt":"2026-12-29T16:18:09.634Z","sequence":1798561089634}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:09.634597+00:00');
INSERT INTO sexton_outbox OVERRIDING SYSTEM VALUE VALUES (7, 'f3b08771-7fef-4198-a615-3475e7a867f6', 'user', '2', 'EntityPurged', '{"deleteEventId":"06030a1d-ac52-40f4-9922-e87ba333179e","entityId":"2","entityType":"user","eventId":"f3b08771-7fef-4198-a615-3475e7a867f6","eventType":"EntityPurged","metadata":{"installation":"1a8d7d48-1608-4c36-9b84-55dbdf5fa21d","sourceService":"orders"},"occurredAt":"2026-12-29T16:18:10.269Z","sequence":1798561090269,"tables":{"orders":{"deleted":1}}}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:10.269737+00:00');
INSERT INTO sexton_outbox OVERRIDING SYSTEM VALUE VALUES (8, '14277005-7ca4-42be-ba5c-0592fe755bb9', 'user', '6', 'EntityDeleteConfirmed', '{"deleteEventId":"1a886339-0f97-4da6-922a-48e0c0c95bc1","entityId":"6","entityType":"user","eventId":"14277005-7ca4-42be-ba5c-0592fe755bb9","eventType":"EntityDeleteConfirmed","final":true,"metadata":{"installation":"1a8d7d48-1608-4c36-9b84-55dbdf5fa21d","sourceService":"orders"},"occurredAt":"2026-12-29T16:18:13.030Z","sequence":1798561093030}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:13.030564+00:00');
DELETE FROM sexton_owner;
INSERT INTO sexton_owner OVERRIDING SYSTEM VALUE VALUES ('user', 'users');
DELETE FROM sexton_position;
INSERT INTO sexton_position OVERRIDING SYSTEM VALUE VALUES ('events', 0, 20, 19, 'a3096ace05d3f52c8e938eb0930efb96e837a5ff2432bb6aa56c223b24ad1d8c');
DELETE FROM sexton_service;
INSERT INTO sexton_service OVERRIDING SYSTEM VALUE VALUES ('users', NULL, '2026-12-29 16:18:04.758000+00:00');
DELETE FROM sexton_stream;
INSERT INTO sexton_stream OVERRIDING SYSTEM VALUE VALUES (1, 'service orders
user referred to ', '2026-12-29 16:18:05.047355+00:00', 0, NULL);
DELETE FROM sexton_tombstone;
INSERT INTO sexton_tombstone OVERRIDING SYSTEM VALUE VALUES (4, 'user', '4', '2aee2321-8f83-41a0-b220-9f81977124d6', '2aee2321-8f83-41a0-b220-9f81977124d6', 'stream', 'root', NULL, NULL, NULL, '\x0334', '2026-12-29 16:18:09.057000+00:00', 'pending', 1, 1, '2036-12-26 16:18:09.057000+00:00', '2026-12-29 16:18:09.597776+00:00', NULL, NULL, NULL, '{}', 'users', NULL, 1, NULL, 1, 1, 9, 2, 1798561089634, NULL, NULL);
INSERT INTO sexton_tombstone OVERRIDING SYSTEM VALUE VALUES (2, 'user', '2', '06030a1d-ac52-40f4-9922-e87ba333179e', '06030a1d-ac52-40f4-9922-e87ba333179e', 'stream', 'ann', NULL, NULL, NULL, '\x0332', '2026-12-29 16:18:08.874000+00:00', 'purged', 3, 2, '2026-12-29 16:18:08.874000+00:00', '2026-12-29 16:18:10.264418+00:00', '2126-12-05 16:18:10.264418+00:00', NULL, NULL, '{"orders":{"deleted":1}}', 'users', NULL, 3, NULL, 4, 4, 20, 4, 1798561090269, NULL, NULL);
INSERT INTO sexton_tombstone OVERRIDING SYSTEM VALUE VALUES (3, 'user', '3', 'ac055f10-ad53-41bc-870c-b2221451e911', 'ac055f10-ad53-41bc-870c-b2221451e911', 'stream', 'root', NULL, NULL, NULL, '\x0333', '2026-12-29 16:18:09.057000+00:00', 'restored', 1, 2, '2036-12-26 16:18:09.057000+00:00', '2026-12-29 16:18:12.108810+00:00', '2126-12-05 16:18:12.108810+00:00', NULL, NULL, '{}', 'users', NULL, 3, NULL, 3, 3, 19, 2, 1798561089634, NULL, NULL);
INSERT INTO sexton_tombstone OVERRIDING SYSTEM VALUE VALUES (5, 'user', '6', '1a886339-0f97-4da6-922a-48e0c0c95bc1', '1a886339-0f97-4da6-922a-48e0c0c95bc1', 'stream', 'root', NULL, NULL, NULL, '\x0336', '2026-12-29 16:18:12.741000+00:00', 'pending', 1, 1, '2026-12-29 16:18:12.741000+00:00', '2026-12-29 16:18:12.993579+00:00', NULL, NULL, NULL, '{}', 'users', NULL, 1, NULL, 2, 2, 10, 3, 1798561093030, NULL, NULL);
DELETE FROM sexton_claim;
INSERT INTO sexton_claim OVERRIDING SYSTEM VALUE VALUES (2, 166348980919621, '2', '\x0332', 1, 'user', '2', 0, NULL);
INSERT INTO sexton_claim OVERRIDING SYSTEM VALUE VALUES (4, 166348980919621, '4', '\x0334', 1, 'user', '4', 0, NULL);
INSERT INTO sexton_claim OVERRIDING SYSTEM VALUE VALUES (2, 151212657812070, '20', '\x013230', 0, NULL, NULL, 1, 0);
INSERT INTO sexton_claim OVERRIDING SYSTEM VALUE VALUES (4, 151212657812070, '40', '\x013430', 0, NULL, NULL, 1, 0);
INSERT INTO sexton_claim OVERRIDING SYSTEM VALUE VALUES (5, 166348980919621, '6', '\x0336', 1, 'user', '6', 0, NULL);
INSERT INTO sexton_claim OVERRIDING SYSTEM VALUE VALUES (5, 151212657812070, '60', '\x013630', 0, NULL, NULL, 1, 0);
ALTER TABLE sexton_outbox ALTER id RESTART 100;
ALTER TABLE sexton_request ALTER id RESTART 100;
