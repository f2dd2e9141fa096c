SET NAMES utf8mb4;
SET sql_mode = 'ANSI_QUOTES,STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES';

CREATE TABLE IF NOT EXISTS `sexton_epoch` (
  `id` BIGINT NOT NULL,
  PRIMARY KEY (`id`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

INSERT IGNORE INTO sexton_epoch VALUES (1);

CREATE TABLE IF NOT EXISTS `sexton_request` (
  `id` BIGINT AUTO_INCREMENT NOT NULL,
  `entity_type` VARCHAR(64) NOT NULL,
  `entity_id` VARCHAR(700) NOT NULL,
  `operator_id` MEDIUMTEXT,
  `causation_id` MEDIUMTEXT,
  `reason` MEDIUMTEXT,
  `tenant_id` MEDIUMTEXT,
  `source` VARCHAR(64) NOT NULL DEFAULT 'request',
  `status` VARCHAR(64) NOT NULL DEFAULT 'new',
  `error` MEDIUMTEXT,
  `session_id` BIGINT,
  `created_at` DATETIME(6) DEFAULT (UTC_TIMESTAMP(6)) NOT NULL,
  PRIMARY KEY (`id`),
  KEY (`entity_type`, `entity_id`),
  KEY (`status`, `id`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `sexton_tombstone` (
  `id` BIGINT NOT NULL,
  `entity_type` VARCHAR(64) NOT NULL,
  `entity_id` VARCHAR(700) NOT NULL,
  `delete_event_id` VARCHAR(64) NOT NULL,
  `request_id` VARCHAR(64) NOT NULL,
  `source` VARCHAR(64) NOT NULL,
  `operator_id` MEDIUMTEXT,
  `causation_id` MEDIUMTEXT,
  `tenant_id` MEDIUMTEXT,
  `reason` MEDIUMTEXT,
  `key_value` MEDIUMBLOB NOT NULL,
  `deleted_at` DATETIME(6) NOT NULL,
  `status` VARCHAR(64) NOT NULL,
  `stage` BIGINT NOT NULL,
  `revision` BIGINT NOT NULL,
  `purge_at` DATETIME(6) NOT NULL,
  `changed_at` DATETIME(6) NOT NULL,
  `expire_at` DATETIME(6),
  `note` MEDIUMTEXT,
  `awaited` MEDIUMTEXT,
  `counts` MEDIUMTEXT,
  `origin` VARCHAR(64),
  `root_event_id` VARCHAR(64),
  `phase` BIGINT NOT NULL,
  `review_at` DATETIME(6),
  `heard` BIGINT NOT NULL,
  `told` BIGINT NOT NULL,
  `stamp` BIGINT NOT NULL,
  `reply` BIGINT NOT NULL,
  `reply_number` BIGINT NOT NULL,
  `waiting_for` MEDIUMTEXT,
  `services` MEDIUMTEXT,
  PRIMARY KEY (`id`),
  UNIQUE KEY (`delete_event_id`),
  KEY (`entity_type`, `entity_id`),
  KEY (`request_id`),
  KEY (`status`, `stage`, `phase`, `purge_at`),
  KEY (`expire_at`),
  KEY (`review_at`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `sexton_history` (
  `id` BIGINT NOT NULL,
  `entity_type` VARCHAR(64) NOT NULL,
  `entity_id` VARCHAR(700) NOT NULL,
  `delete_event_id` VARCHAR(64) NOT NULL,
  `request_id` VARCHAR(64) NOT NULL,
  `source` VARCHAR(64) NOT NULL,
  `operator_id` MEDIUMTEXT,
  `causation_id` MEDIUMTEXT,
  `tenant_id` MEDIUMTEXT,
  `reason` MEDIUMTEXT,
  `key_value` MEDIUMBLOB NOT NULL,
  `deleted_at` DATETIME(6) NOT NULL,
  `status` VARCHAR(64) NOT NULL,
  `stage` BIGINT NOT NULL,
  `revision` BIGINT NOT NULL,
  `purge_at` DATETIME(6) NOT NULL,
  `changed_at` DATETIME(6) NOT NULL,
  `expire_at` DATETIME(6),
  `note` MEDIUMTEXT,
  `awaited` MEDIUMTEXT,
  `counts` MEDIUMTEXT,
  `origin` VARCHAR(64),
  `root_event_id` VARCHAR(64),
  `phase` BIGINT NOT NULL,
  `review_at` DATETIME(6),
  `heard` BIGINT NOT NULL,
  `told` BIGINT NOT NULL,
  `stamp` BIGINT NOT NULL,
  `reply` BIGINT NOT NULL,
  `reply_number` BIGINT NOT NULL,
  `waiting_for` MEDIUMTEXT,
  `services` MEDIUMTEXT,
  PRIMARY KEY (`id`),
  UNIQUE KEY (`delete_event_id`),
  KEY (`entity_type`, `entity_id`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `sexton_claim` (
  `deletion` BIGINT NOT NULL,
  `target` BIGINT NOT NULL,
  `row_key` VARBINARY(96) NOT NULL,
  `key_value` MEDIUMBLOB,
  `is_root` BIGINT NOT NULL,
  `entity_type` VARCHAR(64),
  `entity_id` VARCHAR(700),
  `revision` BIGINT NOT NULL,
  `mark` BIGINT,
  PRIMARY KEY (`deletion`, `target`, `row_key`),
  KEY (`target`, `row_key`),
  KEY (`entity_type`, `entity_id`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `sexton_move` (
  `id` BIGINT AUTO_INCREMENT NOT NULL,
  `deletion` BIGINT NOT NULL,
  PRIMARY KEY (`id`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `sexton_hold` (
  `entity_type` VARCHAR(64) NOT NULL,
  `row_key` VARBINARY(96) NOT NULL,
  `entity_id` VARCHAR(700) NOT NULL,
  `operator_id` MEDIUMTEXT,
  `reason` MEDIUMTEXT,
  `created_at` DATETIME(6) NOT NULL,
  PRIMARY KEY (`entity_type`, `row_key`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `sexton_audit` (
  `id` BIGINT NOT NULL,
  `created_at` DATETIME(6) NOT NULL,
  `action` VARCHAR(64) NOT NULL,
  `entity_type` VARCHAR(64),
  `entity_id` VARCHAR(700),
  `delete_event_id` VARCHAR(64),
  `operator_id` MEDIUMTEXT,
  `reason` MEDIUMTEXT,
  `config_hash` VARCHAR(64),
  `detail` MEDIUMTEXT,
  `hash` VARCHAR(64) NOT NULL,
  PRIMARY KEY (`id`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `sexton_counter` (
  `id` BIGINT NOT NULL,
  `last_deletion` BIGINT NOT NULL,
  `last_audit` BIGINT NOT NULL,
  `audit_hash` VARCHAR(64),
  `hour_began` DATETIME(6),
  `in_hour` BIGINT NOT NULL DEFAULT 0,
  PRIMARY KEY (`id`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `sexton_outbox` (
  `id` BIGINT AUTO_INCREMENT NOT NULL,
  `event_id` VARCHAR(64) NOT NULL,
  `aggregate_type` VARCHAR(64) NOT NULL,
  `aggregate_id` VARCHAR(700) NOT NULL,
  `event_type` VARCHAR(64) NOT NULL,
  `payload` MEDIUMTEXT NOT NULL,
  `status` VARCHAR(64) NOT NULL DEFAULT 'pending',
  `send_count` BIGINT NOT NULL DEFAULT 0,
  `next_retry_time` DATETIME(6),
  `last_error` MEDIUMTEXT,
  `created_at` DATETIME(6) DEFAULT (UTC_TIMESTAMP(6)) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY (`event_id`),
  KEY (`status`, `id`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `sexton_notice` (
  `event_id` VARCHAR(64) NOT NULL,
  `cause` VARCHAR(64) NOT NULL,
  `root_event_id` VARCHAR(64) NOT NULL,
  `entity_type` VARCHAR(64) NOT NULL,
  `entity_id` VARCHAR(700) NOT NULL,
  `word` BIGINT NOT NULL,
  `stamp` BIGINT NOT NULL,
  `changed_at` DATETIME(6) NOT NULL,
  PRIMARY KEY (`event_id`),
  KEY (`cause`, `event_id`),
  KEY (`changed_at`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `sexton_answer` (
  `event_id` VARCHAR(64) NOT NULL,
  `service` VARCHAR(64) NOT NULL,
  `reply` BIGINT NOT NULL,
  `reply_number` BIGINT NOT NULL,
  `detail` MEDIUMTEXT,
  `changed_at` DATETIME(6) NOT NULL,
  PRIMARY KEY (`event_id`, `service`),
  KEY (`changed_at`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `sexton_service` (
  `name` VARCHAR(64) NOT NULL,
  `entity_types` MEDIUMTEXT,
  `announced_at` DATETIME(6) NOT NULL,
  PRIMARY KEY (`name`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `sexton_position` (
  `topic` VARCHAR(700) NOT NULL,
  `part` BIGINT NOT NULL,
  `next_offset` BIGINT NOT NULL,
  `last_offset` BIGINT,
  `digest` VARCHAR(64),
  PRIMARY KEY (`topic`, `part`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `sexton_dead_letter` (
  `id` BIGINT AUTO_INCREMENT NOT NULL,
  `digest` VARCHAR(64) NOT NULL,
  `place` MEDIUMTEXT NOT NULL,
  `sender` MEDIUMTEXT,
  `payload` MEDIUMBLOB,
  `cause` MEDIUMTEXT NOT NULL,
  `created_at` DATETIME(6) DEFAULT (UTC_TIMESTAMP(6)) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY (`digest`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `sexton_stream` (
  `id` BIGINT NOT NULL,
  `interests` MEDIUMTEXT,
  `announced_at` DATETIME(6),
  `changes` BIGINT NOT NULL DEFAULT 0,
  `alert` MEDIUMTEXT,
  PRIMARY KEY (`id`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `sexton_object` (
  `name` VARCHAR(700) NOT NULL,
  `digest` MEDIUMTEXT,
  PRIMARY KEY (`name`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `sexton_schedule` (
  `policy` VARCHAR(700) NOT NULL,
  `last_run` DATETIME(6) NOT NULL,
  PRIMARY KEY (`policy`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `sexton_lease` (
  `id` BIGINT NOT NULL,
  `token` BIGINT NOT NULL,
  `holder` MEDIUMTEXT,
  `expire_at` DATETIME(6),
  PRIMARY KEY (`id`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `sexton_control` (
  `id` BIGINT NOT NULL,
  `version` BIGINT NOT NULL,
  `paused_at` DATETIME(6),
  `paused_by` MEDIUMTEXT,
  `installation` VARCHAR(64) NOT NULL,
  `generation` VARCHAR(64),
  `graph` MEDIUMTEXT,
  PRIMARY KEY (`id`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

INSERT INTO `sexton_counter` (id, last_deletion, last_audit) VALUES (1, 0, 0) ON DUPLICATE KEY UPDATE `id` = `id`;

INSERT INTO `sexton_lease` (id, token) VALUES (1, 0) ON DUPLICATE KEY UPDATE `id` = `id`;

INSERT INTO `sexton_stream` (id) VALUES (1) ON DUPLICATE KEY UPDATE `id` = `id`;

INSERT INTO `sexton_control` (id, version, installation) VALUES (1, 1, 'b48bb179-4479-45d4-abaf-937f1fc21d61') ON DUPLICATE KEY UPDATE `id` = `id`;

CREATE TABLE IF NOT EXISTS `sexton_question` (
  `event_id` VARCHAR(64) NOT NULL,
  `link` VARCHAR(64) NOT NULL,
  `packed` MEDIUMBLOB NOT NULL,
  PRIMARY KEY (`event_id`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `sexton_inquiry` (
  `event_id` VARCHAR(64) NOT NULL,
  `question_id` VARCHAR(64),
  `service` VARCHAR(64) NOT NULL,
  `entity_type` VARCHAR(64) NOT NULL,
  `occurred_at` DATETIME(6) NOT NULL,
  `ids` MEDIUMTEXT,
  `soft_deleted` MEDIUMTEXT,
  PRIMARY KEY (`event_id`),
  KEY (`question_id`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `sexton_owner` (
  `entity_type` VARCHAR(64) NOT NULL,
  `service` VARCHAR(64) NOT NULL,
  PRIMARY KEY (`entity_type`, `service`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `sexton_orphan` (
  `link` VARCHAR(64) NOT NULL,
  `pile` BIGINT NOT NULL,
  `bucket` BIGINT NOT NULL,
  `stamp` BIGINT NOT NULL,
  `part` BIGINT NOT NULL,
  `findings` BIGINT NOT NULL,
  `packed` MEDIUMBLOB NOT NULL,
  PRIMARY KEY (`link`, `pile`, `bucket`, `stamp`, `part`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `sexton_orphan_watch` (
  `link` VARCHAR(64) NOT NULL,
  `revision` BIGINT NOT NULL,
  `is_due` BIGINT NOT NULL,
  `due_since` DATETIME(6) NOT NULL,
  `step` BIGINT NOT NULL,
  `approved` BIGINT NOT NULL,
  `began_at` DATETIME(6) NOT NULL,
  `as_of` DATETIME(6) NOT NULL,
  `heard_at` DATETIME(6) NOT NULL,
  `place` MEDIUMBLOB,
  `bucket` BIGINT NOT NULL,
  `forming` BIGINT NOT NULL,
  `census` MEDIUMTEXT NOT NULL,
  `lots` MEDIUMTEXT NOT NULL,
  PRIMARY KEY (`link`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `sexton_orphan_scan` (
  `link` VARCHAR(64) NOT NULL,
  `label` MEDIUMTEXT NOT NULL,
  `finished_at` DATETIME(6) NOT NULL,
  `found` BIGINT NOT NULL,
  `cleaned` BIGINT NOT NULL,
  `cleaned_since` BIGINT NOT NULL,
  `trend` BIGINT,
  `fault` MEDIUMTEXT,
  `caution` MEDIUMTEXT,
  `census` MEDIUMTEXT NOT NULL,
  PRIMARY KEY (`link`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `sexton_orphan_task` (
  `id` BIGINT NOT NULL,
  `link` VARCHAR(64) NOT NULL,
  `label` MEDIUMTEXT NOT NULL,
  `action` VARCHAR(64) NOT NULL,
  `status` VARCHAR(64) NOT NULL,
  `created_at` DATETIME(6) NOT NULL,
  `changed_at` DATETIME(6) NOT NULL,
  `operator_id` MEDIUMTEXT,
  `reason` MEDIUMTEXT,
  `note` MEDIUMTEXT,
  `lot` MEDIUMTEXT NOT NULL,
  `counts` MEDIUMTEXT NOT NULL,
  PRIMARY KEY (`id`),
  KEY (`status`, `link`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `sexton_orphan_alarm` (
  `id` BIGINT NOT NULL,
  `due_at` DATETIME(6) NOT NULL,
  PRIMARY KEY (`id`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `sexton_sweep` (
  `id` BIGINT AUTO_INCREMENT NOT NULL,
  `link` VARCHAR(64) NOT NULL,
  `label` MEDIUMTEXT NOT NULL,
  `key_values` MEDIUMBLOB NOT NULL,
  PRIMARY KEY (`id`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `sexton_delivery` (
  `id` BIGINT AUTO_INCREMENT NOT NULL,
  `target` VARCHAR(64) NOT NULL,
  `step` BIGINT NOT NULL,
  `line` VARCHAR(64) NOT NULL,
  `deletion` BIGINT,
  `delete_event_id` VARCHAR(64),
  `event_id` VARCHAR(64),
  `row_table` MEDIUMTEXT,
  `entity_type` VARCHAR(64),
  `entity_id` VARCHAR(700),
  `row_columns` MEDIUMTEXT NOT NULL,
  `key_size` BIGINT NOT NULL,
  `row_values` MEDIUMBLOB NOT NULL,
  `is_unread` BIGINT NOT NULL,
  `created_at` DATETIME(6) NOT NULL,
  `attempts` BIGINT NOT NULL,
  `tried_at` DATETIME(6),
  `next_try` DATETIME(6) NOT NULL,
  `last_error` MEDIUMTEXT,
  PRIMARY KEY (`id`),
  KEY (`target`, `next_try`, `id`),
  KEY (`line`, `id`),
  KEY (`deletion`),
  KEY (`entity_type`, `entity_id`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `sexton_delivered` (
  `deletion` BIGINT NOT NULL,
  `target` VARCHAR(64) NOT NULL,
  `marks` BIGINT NOT NULL,
  `purges` BIGINT NOT NULL,
  `unread` BIGINT NOT NULL,
  `given_up` BIGINT NOT NULL,
  PRIMARY KEY (`deletion`, `target`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `sexton_route` (
  `target` VARCHAR(64) NOT NULL,
  `holder` VARCHAR(64),
  `held_until` DATETIME(6),
  `failures` BIGINT NOT NULL DEFAULT 0,
  `tried_at` DATETIME(6),
  `next_try` DATETIME(6),
  `last_error` MEDIUMTEXT,
  PRIMARY KEY (`target`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `sexton_sample` (
  `series` VARCHAR(700) NOT NULL,
  `taken_at` DATETIME(6) NOT NULL,
  `reading` BIGINT NOT NULL,
  PRIMARY KEY (`series`, `taken_at`),
  KEY (`taken_at`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `sexton_run` (
  `id` BIGINT AUTO_INCREMENT NOT NULL,
  `policy` VARCHAR(700) NOT NULL,
  `began_at` DATETIME(6) NOT NULL,
  `took_ms` BIGINT NOT NULL,
  `complete` BIGINT NOT NULL,
  `blocked` BIGINT NOT NULL,
  `counts` MEDIUMTEXT,
  PRIMARY KEY (`id`),
  KEY (`policy`, `id`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `sexton_idempotency` (
  `digest` VARCHAR(64) NOT NULL,
  `request_digest` VARCHAR(64) NOT NULL,
  `request_id` VARCHAR(64) NOT NULL,
  `created_at` DATETIME(6) NOT NULL,
  `busy_until` DATETIME(6),
  `status` BIGINT,
  `response` MEDIUMTEXT,
  PRIMARY KEY (`digest`),
  KEY (`created_at`))
ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

UPDATE `sexton_control` SET version = 2;

INSERT INTO `sexton_object` (`name`, `digest`) VALUES ('view 	sexton_deleted','begun') ON DUPLICATE KEY UPDATE `name` = `name`;

CREATE OR REPLACE VIEW `sexton_deleted` AS
SELECT c.entity_type, c.entity_id FROM `sexton_claim` AS c WHERE c.entity_type IS NOT NULL
  AND NOT EXISTS (SELECT 1 FROM `sexton_claim` AS o WHERE o.entity_type = c.entity_type AND o.entity_id = c.entity_id AND o.deletion < c.deletion)
UNION ALL
SELECT r.entity_type, r.entity_id FROM `sexton_request` AS r WHERE r.status = 'new'
  AND NOT EXISTS (SELECT 1 FROM `sexton_claim` AS o WHERE o.entity_type = r.entity_type AND o.entity_id = r.entity_id)
  AND NOT EXISTS (SELECT 1 FROM `sexton_request` AS o WHERE o.entity_type = r.entity_type AND o.entity_id = r.entity_id AND o.status = 'new' AND o.id < r.id);

DROP TRIGGER IF EXISTS `sexton_32566e81db500cf5`;

DELIMITER ;;
CREATE TRIGGER `sexton_32566e81db500cf5` BEFORE UPDATE ON `sexton_audit` FOR EACH ROW
BEGIN
  DECLARE sexton_seen, sexton_fresh BIGINT;
  DECLARE sexton_who TEXT CHARACTER SET utf8mb4;
  IF @sexton_at_work IS NULL THEN
  IF 1 = 1 THEN
    SET sexton_who = LEFT(CONCAT_WS('', 'sexton: ', sexton_who, 'the audit log only grows'), 128);
      SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = sexton_who;
  END IF;
  END IF;
END;;
DELIMITER ;

DROP TRIGGER IF EXISTS `sexton_3602398f225ff833`;

DELIMITER ;;
CREATE TRIGGER `sexton_3602398f225ff833` BEFORE UPDATE ON `users` FOR EACH ROW
BEGIN
  DECLARE sexton_seen, sexton_fresh BIGINT;
  DECLARE sexton_who TEXT CHARACTER SET utf8mb4;
  IF @sexton_at_work IS NULL THEN
  SELECT coalesce(max(id), 0) INTO sexton_seen FROM sexton_epoch;
  SELECT count(*) INTO sexton_fresh FROM sexton_epoch WHERE id = sexton_seen LOCK IN SHARE MODE;
  IF NOT sexton_fresh THEN
    SELECT min(id) INTO sexton_seen FROM sexton_epoch LOCK IN SHARE MODE;
  END IF;
  IF ((NOT (NEW.`id` <=> OLD.`id`))) THEN
    IF sexton_fresh THEN
      SELECT min(CONCAT(coalesce(sexton_t.entity_type, sexton_c.entity_type), ' ', coalesce(sexton_t.entity_id, sexton_c.entity_id))) INTO sexton_who FROM `sexton_claim` AS sexton_c LEFT JOIN `sexton_tombstone` AS sexton_t ON sexton_t.id = sexton_c.deletion
      WHERE sexton_c.target = 227263231189303 AND sexton_c.row_key = LEFT(CAST(CAST(NEW.`id` + 0 AS CHAR CHARACTER SET utf8mb4) AS BINARY), 96);
    ELSE
      SELECT min(CONCAT(coalesce(sexton_t.entity_type, sexton_c.entity_type), ' ', coalesce(sexton_t.entity_id, sexton_c.entity_id))) INTO sexton_who FROM `sexton_claim` AS sexton_c LEFT JOIN `sexton_tombstone` AS sexton_t ON sexton_t.id = sexton_c.deletion
      WHERE sexton_c.target = 227263231189303 AND sexton_c.row_key = LEFT(CAST(CAST(NEW.`id` + 0 AS CHAR CHARACTER SET utf8mb4) AS BINARY), 96) LOCK IN SHARE MODE;
    END IF;
    IF sexton_who IS NOT NULL THEN
      SET sexton_who = LEFT(CONCAT_WS('', 'sexton: ', sexton_who, ' is deleted'), 128);
      SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = sexton_who;
    END IF;
  END IF;
  IF 1 = 1 THEN
    IF sexton_fresh THEN
      SELECT min(CONCAT(coalesce(sexton_t.entity_type, sexton_c.entity_type), ' ', coalesce(sexton_t.entity_id, sexton_c.entity_id))) INTO sexton_who FROM `sexton_claim` AS sexton_c LEFT JOIN `sexton_tombstone` AS sexton_t ON sexton_t.id = sexton_c.deletion
      WHERE sexton_c.target = 227263231189303 AND sexton_c.row_key = LEFT(CAST(CAST(OLD.`id` + 0 AS CHAR CHARACTER SET utf8mb4) AS BINARY), 96) AND ((sexton_c.is_root = 1 OR sexton_t.status = 'confirmed' OR 1 = 1 AND NOT 1 = 0) OR ((NOT (NEW.`id` <=> OLD.`id`))));
    ELSE
      SELECT min(CONCAT(coalesce(sexton_t.entity_type, sexton_c.entity_type), ' ', coalesce(sexton_t.entity_id, sexton_c.entity_id))) INTO sexton_who FROM `sexton_claim` AS sexton_c LEFT JOIN `sexton_tombstone` AS sexton_t ON sexton_t.id = sexton_c.deletion
      WHERE sexton_c.target = 227263231189303 AND sexton_c.row_key = LEFT(CAST(CAST(OLD.`id` + 0 AS CHAR CHARACTER SET utf8mb4) AS BINARY), 96) AND ((sexton_c.is_root = 1 OR sexton_t.status = 'confirmed' OR 1 = 1 AND NOT 1 = 0) OR ((NOT (NEW.`id` <=> OLD.`id`)))) LOCK IN SHARE MODE;
    END IF;
    IF sexton_who IS NOT NULL THEN
      SET sexton_who = LEFT(CONCAT_WS('', 'sexton: ', sexton_who, ' is deleted, so this row of users cannot change'), 128);
      SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = sexton_who;
    END IF;
  END IF;
  END IF;
END;;
DELIMITER ;

DROP TRIGGER IF EXISTS `sexton_610456e482647067`;

DELIMITER ;;
CREATE TRIGGER `sexton_610456e482647067` AFTER INSERT ON `sexton_request` FOR EACH ROW
BEGIN
  DECLARE sexton_seen, sexton_fresh BIGINT;
  DECLARE sexton_who TEXT CHARACTER SET utf8mb4;
  IF @sexton_at_work IS NULL THEN
  IF 1 = 1 THEN
    INSERT INTO `sexton_claim` (deletion, target, row_key, is_root, entity_type, entity_id, revision) SELECT -NEW.id, 227263231189303, LEFT(CAST(CAST(NEW.entity_id AS CHAR CHARACTER SET utf8mb4) AS BINARY), 96), 1, NEW.entity_type, NEW.entity_id, 0 FROM (SELECT 1 AS one) AS sexton_one WHERE NEW.entity_type = 'user';
  END IF;
  END IF;
END;;
DELIMITER ;

DROP TRIGGER IF EXISTS `sexton_77855af5cf18be75`;

DELIMITER ;;
CREATE TRIGGER `sexton_77855af5cf18be75` BEFORE INSERT ON `users` FOR EACH ROW
BEGIN
  DECLARE sexton_seen, sexton_fresh BIGINT;
  DECLARE sexton_who TEXT CHARACTER SET utf8mb4;
  IF @sexton_at_work IS NULL THEN
  SELECT coalesce(max(id), 0) INTO sexton_seen FROM sexton_epoch;
  SELECT count(*) INTO sexton_fresh FROM sexton_epoch WHERE id = sexton_seen LOCK IN SHARE MODE;
  IF NOT sexton_fresh THEN
    SELECT min(id) INTO sexton_seen FROM sexton_epoch LOCK IN SHARE MODE;
  END IF;
  IF 1 = 1 THEN
    IF sexton_fresh THEN
      SELECT min(CONCAT(coalesce(sexton_t.entity_type, sexton_c.entity_type), ' ', coalesce(sexton_t.entity_id, sexton_c.entity_id))) INTO sexton_who FROM `sexton_claim` AS sexton_c LEFT JOIN `sexton_tombstone` AS sexton_t ON sexton_t.id = sexton_c.deletion
      WHERE sexton_c.target = 227263231189303 AND sexton_c.row_key = LEFT(CAST(CAST(NEW.`id` + 0 AS CHAR CHARACTER SET utf8mb4) AS BINARY), 96);
    ELSE
      SELECT min(CONCAT(coalesce(sexton_t.entity_type, sexton_c.entity_type), ' ', coalesce(sexton_t.entity_id, sexton_c.entity_id))) INTO sexton_who FROM `sexton_claim` AS sexton_c LEFT JOIN `sexton_tombstone` AS sexton_t ON sexton_t.id = sexton_c.deletion
      WHERE sexton_c.target = 227263231189303 AND sexton_c.row_key = LEFT(CAST(CAST(NEW.`id` + 0 AS CHAR CHARACTER SET utf8mb4) AS BINARY), 96) LOCK IN SHARE MODE;
    END IF;
    IF sexton_who IS NOT NULL THEN
      SET sexton_who = LEFT(CONCAT_WS('', 'sexton: ', sexton_who, ' is deleted'), 128);
      SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = sexton_who;
    END IF;
  END IF;
  END IF;
END;;
DELIMITER ;

DROP TRIGGER IF EXISTS `sexton_f486bc403fdbae7a`;

DELIMITER ;;
CREATE TRIGGER `sexton_f486bc403fdbae7a` BEFORE DELETE ON `sexton_audit` FOR EACH ROW
BEGIN
  DECLARE sexton_seen, sexton_fresh BIGINT;
  DECLARE sexton_who TEXT CHARACTER SET utf8mb4;
  IF @sexton_at_work IS NULL THEN
  IF 1 = 1 THEN
    SET sexton_who = LEFT(CONCAT_WS('', 'sexton: ', sexton_who, 'the audit log only grows'), 128);
      SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = sexton_who;
  END IF;
  END IF;
END;;
DELIMITER ;

DELETE FROM `sexton_object`;

INSERT INTO `sexton_object` (`name`, `digest`) VALUES ('point 227263231189303','users(id) as entity user'), ('view 	sexton_deleted','aef5bbe723044e7a5f78430f36424dbc7dadb9a27a05ae3685c9a5bbc86854ff') ;

UPDATE `sexton_tombstone` SET stage = 0 WHERE status IN ('pending', 'blocked');

UPDATE `sexton_stream` SET changes = changes + 1;

UPDATE `sexton_control` SET generation = 'd57a4e842d3a5d887eed249215e07dff8fd1fcd4c1d945baa1c29e543cdaa5d1', graph = '{"entities":{"user":{"columns":[],"table":"users"}},"keys":[],"links":[],"owners":{},"service":"users"}';


DELETE FROM users;
INSERT INTO users VALUES (3);
INSERT INTO users VALUES (4);
INSERT INTO users VALUES (5);
INSERT INTO users VALUES (6);
INSERT INTO users VALUES (7);
INSERT INTO users VALUES (8);
INSERT INTO users VALUES (9);
DELETE FROM sexton_answer;
INSERT INTO sexton_answer VALUES ('75243e17-2c5a-406a-b598-d2727cdfef8c', 'orders', 2, 1798561097979, NULL, '2026-12-29 16:18:18.181227');
INSERT INTO sexton_answer VALUES ('94cd6c90-dde1-4897-9365-4dac5b927f5d', 'orders', 2, 1798561097979, NULL, '2026-12-29 16:18:18.181227');
INSERT INTO sexton_answer VALUES ('d1bfdc3e-30ec-4e9f-8e2a-b22c7cbd2fe2', 'orders', 4, 1798561098370, '{"orders":{"orders":{"deleted":1}}}', '2026-12-29 16:18:18.521459');
INSERT INTO sexton_answer VALUES ('ff348577-d430-4804-96ce-cbae34444260', 'orders', 4, 1798561096968, '{"orders":{"orders":{"deleted":1}}}', '2026-12-29 16:18:17.107914');
INSERT INTO sexton_audit VALUES (1, '2026-12-29 16:18:15.225583', 'installed', NULL, NULL, NULL, 'root', NULL, 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', 'format version 2', '8f3114cb4d2c48d30f4227b6763745814799034e01fbbd31b10083523b207db4');
INSERT INTO sexton_audit VALUES (2, '2026-12-29 16:18:16.363688', 'requested', 'user', '1', 'ff348577-d430-4804-96ce-cbae34444260', 'root', NULL, 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', 'by command', '26b7164c9edfbf5573683e18391f367c045ef4d41810c3c84377f12d2875b6c4');
INSERT INTO sexton_audit VALUES (3, '2026-12-29 16:18:16.794143', 'purged', 'user', '1', 'ff348577-d430-4804-96ce-cbae34444260', 'root', NULL, 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', '{"users":{"deleted":1}}', '8c2de20de0306f123c194efdb19940f0067ca19111c129bb4e08d77041f0a066');
INSERT INTO sexton_audit VALUES (4, '2026-12-29 16:18:17.567506', 'requested', 'user', '2', 'd1bfdc3e-30ec-4e9f-8e2a-b22c7cbd2fe2', 'ann', NULL, 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', 'by command', '8904b38ebd8571a6872c6de3449aaf5989b5faa9fc5144198e0fac5971087916');
INSERT INTO sexton_audit VALUES (5, '2026-12-29 16:18:17.671640', 'requested', 'user', '3', '94cd6c90-dde1-4897-9365-4dac5b927f5d', 'root', NULL, 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', 'by command', 'c7a0367add55ab9ad960911252251532229fd12157e76c55c1612ffabb044c32');
INSERT INTO sexton_audit VALUES (6, '2026-12-29 16:18:17.671640', 'requested', 'user', '4', '75243e17-2c5a-406a-b598-d2727cdfef8c', 'root', NULL, 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', 'by command', '6d668392c639ce15a3dd05cdb64f8a6eb49f7e47dcfa886fa0009663dd760673');
INSERT INTO sexton_audit VALUES (7, '2026-12-29 16:18:18.196811', 'purged', 'user', '2', 'd1bfdc3e-30ec-4e9f-8e2a-b22c7cbd2fe2', 'ann', NULL, 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', '{"users":{"deleted":1}}', '64d628ca703f852552150a350398ff715730e7819bf29d20b2bd67f98abd0823');
INSERT INTO sexton_audit VALUES (8, '2026-12-29 16:18:18.952911', 'restored', 'user', '3', '94cd6c90-dde1-4897-9365-4dac5b927f5d', 'root', NULL, 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', NULL, '47e604a39970875c0e13dc6c844fba5cce98a27adbaf925c0b9773fafeaee029');
INSERT INTO sexton_audit VALUES (9, '2026-12-29 16:18:19.037605', 'held', 'user', '5', NULL, 'root', 'lawsuit', 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', NULL, '92c9d9a505efa203e2b2f7a48df05a8c0b3ec09bd2231fc97f151decd9a2538b');
INSERT INTO sexton_audit VALUES (10, '2026-12-29 16:18:19.603634', 'requested', 'user', '6', 'c2e13153-9dcd-440a-8b3b-0a1834dc54bf', 'root', NULL, 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', 'by command', '09b527956e6d7c3640f3aa7568f9f868c2198a0d3cb73f3b4a31a1d860803318');
INSERT INTO sexton_audit VALUES (11, '2026-12-29 16:18:20.025087', 'requested', 'user', '7', '5518342c-4210-4b3c-a568-5a5751ac0aee', 'root', NULL, 'e0fa37c6c390bd7a00762540cd2c72a8a9da9090e695a692b061e1bf0b8f7539', 'by command', 'ef03b45afef160250a04414f9f28164148a6c37095b6d62b95e27554c1ff6f6a');
DELETE FROM sexton_control;
INSERT INTO sexton_control VALUES (1, 2, NULL, NULL, '0af51587-b912-4260-9071-874d0d8fc2a3', 'd57a4e842d3a5d887eed249215e07dff8fd1fcd4c1d945baa1c29e543cdaa5d1', '{"entities":{"user":{"columns":[],"table":"users"}},"keys":[],"links":[],"owners":{},"service":"users"}');
DELETE FROM sexton_counter;
INSERT INTO sexton_counter VALUES (1, 6, 11, 'ef03b45afef160250a04414f9f28164148a6c37095b6d62b95e27554c1ff6f6a', NULL, 0);
DELETE FROM sexton_epoch;
INSERT INTO sexton_epoch VALUES (3);
DELETE FROM sexton_history;
INSERT INTO sexton_history VALUES (1, 'user', '1', 'ff348577-d430-4804-96ce-cbae34444260', '52b83ca7-8251-4f03-a602-1f2d4fa575ec', 'command', 'root', NULL, NULL, NULL, x'0131', '2026-12-29 16:18:16.363688', 'purged', 3, 2, '2026-12-29 16:18:16.363688', '2026-12-29 16:18:16.794143', '2026-12-29 16:18:16.794143', NULL, NULL, '{"users":{"deleted":1}}', NULL, NULL, 3, NULL, 0, 4, 20, 0, 0, NULL, '{"orders":{"orders":{"deleted":1}}}');
DELETE FROM sexton_hold;
INSERT INTO sexton_hold VALUES ('user', x'35', '5', 'root', 'lawsuit', '2026-12-29 16:18:19.037605');
DELETE FROM sexton_lease;
INSERT INTO sexton_lease VALUES (1, 13, '', NULL);
DELETE FROM sexton_object;
INSERT INTO sexton_object VALUES ('point 227263231189303', 'users(id) as entity user');
INSERT INTO sexton_object VALUES ('view 	sexton_deleted', 'aef5bbe723044e7a5f78430f36424dbc7dadb9a27a05ae3685c9a5bbc86854ff');
DELETE FROM sexton_outbox;
INSERT INTO sexton_outbox VALUES (1, '75705fd6-f60e-43a5-accf-80449a61c88b', 'service', 'users', 'SubscriberAnnounced', '{"entityTypes":[],"eventId":"75705fd6-f60e-43a5-accf-80449a61c88b","eventType":"SubscriberAnnounced","metadata":{"installation":"0af51587-b912-4260-9071-874d0d8fc2a3","sourceService":"users"},"occurredAt":"2026-12-29T16:18:15.640Z","ownedTypes":["user"]}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:15.640933');
INSERT INTO sexton_outbox VALUES (2, 'ff348577-d430-4804-96ce-cbae34444260', 'user', '1', 'EntityDeleted', '{"entityId":"1","entityType":"user","eventId":"ff348577-d430-4804-96ce-cbae34444260","eventType":"EntityDeleted","managed":true,"metadata":{"installation":"0af51587-b912-4260-9071-874d0d8fc2a3","sourceService":"users"},"occurredAt":"2026-12-29T16:18:16.363Z","operatorId":"root","purgeAt":"2026-12-29T16:18:16.363Z"}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:16.363688');
INSERT INTO sexton_outbox VALUES (3, '8a74410d-7a4f-4a6a-bf0b-8a270753f497', 'user', '1', 'EntityPurgeProposed', '{"deleteEventId":"ff348577-d430-4804-96ce-cbae34444260","entityId":"1","entityType":"user","eventId":"8a74410d-7a4f-4a6a-bf0b-8a270753f497","eventType":"EntityPurgeProposed","managed":true,"metadata":{"installation":"0af51587-b912-4260-9071-874d0d8fc2a3","sourceService":"users"},"occurredAt":"2026-12-29T16:18:16.363Z","operatorId":"root"}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:16.363688');
INSERT INTO sexton_outbox VALUES (4, '8f74430a-22d0-484f-ad45-cf6f1e2233e2', 'user', '1', 'EntityHardDeleteRequested', '{"deleteEventId":"ff348577-d430-4804-96ce-cbae34444260","entityId":"1","entityType":"user","eventId":"8f74430a-22d0-484f-ad45-cf6f1e2233e2","eventType":"EntityHardDeleteRequested","managed":true,"metadata":{"installation":"0af51587-b912-4260-9071-874d0d8fc2a3","sourceService":"users"},"occurredAt":"2026-12-29T16:18:16.801Z","operatorId":"root"}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:16.801794');
INSERT INTO sexton_outbox VALUES (5, 'd1bfdc3e-30ec-4e9f-8e2a-b22c7cbd2fe2', 'user', '2', 'EntityDeleted', '{"entityId":"2","entityType":"user","eventId":"d1bfdc3e-30ec-4e9f-8e2a-b22c7cbd2fe2","eventType":"EntityDeleted","managed":true,"metadata":{"installation":"0af51587-b912-4260-9071-874d0d8fc2a3","sourceService":"users"},"occurredAt":"2026-12-29T16:18:17.567Z","operatorId":"ann","purgeAt":"2026-12-29T16:18:17.567Z"}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:17.567506');
INSERT INTO sexton_outbox VALUES (6, '90723ba2-c69f-4596-9feb-6697db01c6e3', 'user', '2', 'EntityPurgeProposed', '{"deleteEventId":"d1bfdc3e-30ec-4e9f-8e2a-b22c7cbd2fe2","entityId":"2","entityType":"user","eventId":"90723ba2-c69f-4596-9feb-6697db01c6e3","eventType":"EntityPurgeProposed","managed":true,"metadata":{"installation":"0af51587-b912-4260-9071-874d0d8fc2a3","sourceService":"users"},"occurredAt":"2026-12-29T16:18:17.567Z","operatorId":"ann"}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:17.567506');
INSERT INTO sexton_outbox VALUES (7, '94cd6c90-dde1-4897-9365-4dac5b927f5d', 'user', '3', 'EntityDeleted', '{"entityId":"3","entityType":"user","eventId":"94cd6c90-dde1-4897-9365-4dac5b927f5d","eventType":"EntityDeleted","managed":true,"metadata":{"installation":"0af51587-b912-4260-9071-874d0d8fc2a3","sourceService":"users"},"occurredAt":"2026-12-29T16:18:17.671Z","operatorId":"root","purgeAt":"2036-12-26T16:18:17.671Z"}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:17.671640');
INSERT INTO sexton_outbox VALUES (8, '75243e17-2c5a-406a-b598-d2727cdfef8c', 'user', '4', 'EntityDeleted', '{"entityId":"4","entityType":"user","eventId":"75243e17-2c5a-406a-b598-d2727cdfef8c","eventType":"EntityDeleted","managed":true,"metadata":{"installation":"0af51587-b912-4260-9071-874d0d8fc2a3","sourceService":"users"},"occurredAt":"2026-12-29T16:18:17.671Z","operatorId":"root","purgeAt":"2036-12-26T16:18:17.671Z"}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:17.671640');
INSERT INTO sexton_outbox VALUES (9, '05f48b12-5e9c-4c04-9403-509b8bedd965', 'user', '2', 'EntityHardDeleteRequested', '{"deleteEventId":"d1bfdc3e-30ec-4e9f-8e2a-b22c7cbd2fe2","entityId":"2","entityType":"user","eventId":"05f48b12-5e9c-4c04-9403-509b8bedd965","eventType":"EntityHardDeleteRequested","managed":true,"metadata":{"installation":"0af51587-b912-4260-9071-874d0d8fc2a3","sourceService":"users"},"occurredAt":"2026-12-29T16:18:18.204Z","operatorId":"ann"}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:18.204572');
INSERT INTO sexton_outbox VALUES (10, '0820f8cc-7ba9-4ec9-81c7-accbb68f5cd7', 'user', '3', 'EntityRestored', '{"deleteEventId":"94cd6c90-dde1-4897-9365-4dac5b927f5d","entityId":"3","entityType":"user","eventId":"0820f8cc-7ba9-4ec9-81c7-accbb68f5cd7","eventType":"EntityRestored","managed":true,"metadata":{"installation":"0af51587-b912-4260-9071-874d0d8fc2a3","sourceService":"users"},"occurredAt":"2026-12-29T16:18:18.952Z","operatorId":"root"}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:18.952911');
INSERT INTO sexton_outbox VALUES (11, 'c2e13153-9dcd-440a-8b3b-0a1834dc54bf', 'user', '6', 'EntityDeleted', '{"entityId":"6","entityType":"user","eventId":"c2e13153-9dcd-440a-8b3b-0a1834dc54bf","eventType":"EntityDeleted","managed":true,"metadata":{"installation":"0af51587-b912-4260-9071-874d0d8fc2a3","sourceService":"users"},"occurredAt":"2026-12-29T16:18:19.603Z","operatorId":"root","purgeAt":"2026-12-29T16:18:19.603Z"}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:19.603634');
INSERT INTO sexton_outbox VALUES (12, '043b319e-910e-4235-9ad3-53de95b63f5a', 'user', '6', 'EntityPurgeProposed', '{"deleteEventId":"c2e13153-9dcd-440a-8b3b-0a1834dc54bf","entityId":"6","entityType":"user","eventId":"043b319e-910e-4235-9ad3-53de95b63f5a","eventType":"EntityPurgeProposed","managed":true,"metadata":{"installation":"0af51587-b912-4260-9071-874d0d8fc2a3","sourceService":"users"},"occurredAt":"2026-12-29T16:18:19.643Z","operatorId":"root"}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:19.643188');
INSERT INTO sexton_outbox VALUES (13, '5518342c-4210-4b3c-a568-5a5751ac0aee', 'user', '7', 'EntityDeleted', '{"entityId":"7","entityType":"user","eventId":"5518342c-4210-4b3c-a568-5a5751ac0aee","eventType":"EntityDeleted","managed":true,"metadata":{"installation":"0af51587-b912-4260-9071-874d0d8fc2a3","sourceService":"users"},"occurredAt":"2026-12-29T16:18:20.025Z","operatorId":"root","purgeAt":"2036-12-26T16:18:20.025Z"}', 'pending', 1, '2026-12-29 16:18:20.285594', NULL, '2026-12-29 16:18:20.025087');
DELETE FROM sexton_position;
INSERT INTO sexton_position VALUES ('events', 0, 19, 18, '599717121a21fc791bdaa8895c0e5b1b3261604f6e485b45073ece4a6525f9b9');
DELETE FROM sexton_request;
INSERT INTO sexton_request VALUES (1, 'user', '8', NULL, NULL, NULL, NULL, 'request', 'new', NULL, NULL, '2026-12-29 16:18:20.044844');
DELETE FROM sexton_service;
INSERT INTO sexton_service VALUES ('orders', 'user', '2026-12-29 16:18:15.821000');
DELETE FROM sexton_stream;
INSERT INTO sexton_stream VALUES (1, 'service users
user owned ', '2026-12-29 16:18:15.640933', 0, NULL);
DELETE FROM sexton_tombstone;
INSERT INTO sexton_tombstone VALUES (2, 'user', '2', 'd1bfdc3e-30ec-4e9f-8e2a-b22c7cbd2fe2', 'bf8e1a75-69e0-4499-a1e9-66fd62ad2043', 'command', 'ann', NULL, NULL, NULL, x'0132', '2026-12-29 16:18:17.567506', 'purged', 3, 2, '2026-12-29 16:18:17.567506', '2026-12-29 16:18:18.196811', '2126-12-05 16:18:18.196811', NULL, NULL, '{"users":{"deleted":1}}', NULL, NULL, 3, NULL, 0, 4, 20, 0, 0, NULL, '{"orders":{"orders":{"deleted":1}}}');
INSERT INTO sexton_tombstone VALUES (3, 'user', '3', '94cd6c90-dde1-4897-9365-4dac5b927f5d', '9e50d094-dbd2-41d0-9f4d-572473e87482', 'command', 'root', NULL, NULL, NULL, x'0133', '2026-12-29 16:18:17.671640', 'restored', 1, 2, '2036-12-26 16:18:17.671640', '2026-12-29 16:18:18.952911', '2126-12-05 16:18:18.952911', NULL, NULL, '{}', NULL, NULL, 3, NULL, 0, 3, 19, 0, 0, NULL, NULL);
INSERT INTO sexton_tombstone VALUES (4, 'user', '4', '75243e17-2c5a-406a-b598-d2727cdfef8c', '9e50d094-dbd2-41d0-9f4d-572473e87482', 'command', 'root', NULL, NULL, NULL, x'0134', '2026-12-29 16:18:17.671640', 'pending', 1, 1, '2036-12-26 16:18:17.671640', '2026-12-29 16:18:17.671640', NULL, NULL, NULL, '{}', NULL, NULL, 1, '2036-12-26 16:18:17.671640', 0, 1, 9, 0, 0, NULL, NULL);
INSERT INTO sexton_tombstone VALUES (5, 'user', '6', 'c2e13153-9dcd-440a-8b3b-0a1834dc54bf', '8643e6a2-3e65-4dde-a530-71825f7789e2', 'command', 'root', NULL, NULL, NULL, x'0136', '2026-12-29 16:18:19.603634', 'pending', 1, 1, '2026-12-29 16:18:19.603634', '2026-12-29 16:18:19.603634', NULL, NULL, NULL, '{}', NULL, NULL, 1, NULL, 0, 2, 10, 0, 0, 'orders', NULL);
INSERT INTO sexton_tombstone VALUES (6, 'user', '7', '5518342c-4210-4b3c-a568-5a5751ac0aee', '7883b365-069c-4cc8-9433-67588ce645be', 'command', 'root', NULL, NULL, NULL, x'0137', '2026-12-29 16:18:20.025087', 'pending', 1, 1, '2036-12-26 16:18:20.025087', '2026-12-29 16:18:20.025087', NULL, NULL, NULL, '{}', NULL, NULL, 1, '2026-12-29 16:18:20.030124', 0, 1, 0, 0, 0, 'orders', NULL);
DELETE FROM sexton_claim;
INSERT INTO sexton_claim VALUES (-1, 227263231189303, x'38', NULL, 1, 'user', '8', 0, NULL);
INSERT INTO sexton_claim VALUES (2, 227263231189303, x'32', x'0132', 1, 'user', '2', 1, NULL);
INSERT INTO sexton_claim VALUES (4, 227263231189303, x'34', x'0134', 1, 'user', '4', 1, NULL);
INSERT INTO sexton_claim VALUES (5, 227263231189303, x'36', x'0136', 1, 'user', '6', 1, NULL);
INSERT INTO sexton_claim VALUES (6, 227263231189303, x'37', x'0137', 1, 'user', '7', 1, NULL);
