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

INSERT INTO `sexton_control` (id, version, installation) VALUES (1, 1, 'a2736bf0-b965-481d-bdaa-1f463b29494d') ON DUPLICATE KEY UPDATE `id` = `id`;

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

INSERT INTO `sexton_object` (`name`, `digest`) VALUES ('view 	orders_live','begun') ON DUPLICATE KEY UPDATE `name` = `name`;

CREATE OR REPLACE VIEW `orders_live` AS
SELECT `orders`.* FROM `orders`
WHERE NOT EXISTS (SELECT 1 FROM `sexton_claim` AS sexton_c WHERE sexton_c.target = 166348980919621 AND sexton_c.row_key = CAST(SHA2(CAST(`orders`.`user_id` + 0 AS CHAR CHARACTER SET utf8mb4), 256) AS BINARY));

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

DROP TRIGGER IF EXISTS `sexton_4cdba2ae6b619bbb`;

DELIMITER ;;
CREATE TRIGGER `sexton_4cdba2ae6b619bbb` BEFORE INSERT ON `orders` FOR EACH ROW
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
      WHERE sexton_c.target = 166348980919621 AND sexton_c.row_key = CAST(SHA2(CAST(NEW.`user_id` + 0 AS CHAR CHARACTER SET utf8mb4), 256) AS BINARY);
    ELSE
      SELECT min(CONCAT(coalesce(sexton_t.entity_type, sexton_c.entity_type), ' ', coalesce(sexton_t.entity_id, sexton_c.entity_id))) INTO sexton_who FROM `sexton_claim` AS sexton_c LEFT JOIN `sexton_tombstone` AS sexton_t ON sexton_t.id = sexton_c.deletion
      WHERE sexton_c.target = 166348980919621 AND sexton_c.row_key = CAST(SHA2(CAST(NEW.`user_id` + 0 AS CHAR CHARACTER SET utf8mb4), 256) AS BINARY) LOCK IN SHARE MODE;
    END IF;
    IF sexton_who IS NOT NULL THEN
      SET sexton_who = LEFT(CONCAT_WS('', 'sexton: ', sexton_who, ' is deleted, so orders(user_id) cannot refer to that'), 128);
      SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = sexton_who;
    END IF;
  END IF;
  END IF;
END;;
DELIMITER ;

DROP TRIGGER IF EXISTS `sexton_618d62d813a9c166`;

DELIMITER ;;
CREATE TRIGGER `sexton_618d62d813a9c166` AFTER UPDATE ON `orders` FOR EACH ROW
BEGIN
  DECLARE sexton_seen, sexton_fresh BIGINT;
  DECLARE sexton_who TEXT CHARACTER SET utf8mb4;
  IF @sexton_at_work IS NULL THEN
  SELECT coalesce(max(id), 0) INTO sexton_seen FROM sexton_epoch;
  SELECT count(*) INTO sexton_fresh FROM sexton_epoch WHERE id = sexton_seen LOCK IN SHARE MODE;
  IF NOT sexton_fresh THEN
    SELECT min(id) INTO sexton_seen FROM sexton_epoch LOCK IN SHARE MODE;
  END IF;
  IF ((NOT (NEW.`user_id` <=> OLD.`user_id`))) THEN
    IF sexton_fresh THEN
      SELECT min(CONCAT(coalesce(sexton_t.entity_type, sexton_c.entity_type), ' ', coalesce(sexton_t.entity_id, sexton_c.entity_id))) INTO sexton_who FROM `sexton_claim` AS sexton_c LEFT JOIN `sexton_tombstone` AS sexton_t ON sexton_t.id = sexton_c.deletion
      WHERE sexton_c.target = 151212657812070 AND sexton_c.row_key = LEFT(CAST(CAST(OLD.`id` + 0 AS CHAR CHARACTER SET utf8mb4) AS BINARY), 96) AND sexton_c.is_root = 0;
    ELSE
      SELECT min(CONCAT(coalesce(sexton_t.entity_type, sexton_c.entity_type), ' ', coalesce(sexton_t.entity_id, sexton_c.entity_id))) INTO sexton_who FROM `sexton_claim` AS sexton_c LEFT JOIN `sexton_tombstone` AS sexton_t ON sexton_t.id = sexton_c.deletion
      WHERE sexton_c.target = 151212657812070 AND sexton_c.row_key = LEFT(CAST(CAST(OLD.`id` + 0 AS CHAR CHARACTER SET utf8mb4) AS BINARY), 96) AND sexton_c.is_root = 0 LOCK IN SHARE MODE;
    END IF;
    IF sexton_who IS NOT NULL THEN
      INSERT INTO `sexton_move` (deletion) SELECT sexton_c.deletion FROM `sexton_claim` AS sexton_c WHERE sexton_c.target = 151212657812070 AND sexton_c.row_key = LEFT(CAST(CAST(OLD.`id` + 0 AS CHAR CHARACTER SET utf8mb4) AS BINARY), 96);
    END IF;
  END IF;
  END IF;
END;;
DELIMITER ;

DROP TRIGGER IF EXISTS `sexton_6f1dfe0fb414e987`;

DELIMITER ;;
CREATE TRIGGER `sexton_6f1dfe0fb414e987` BEFORE UPDATE ON `orders` FOR EACH ROW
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
      WHERE sexton_c.target = 151212657812070 AND sexton_c.row_key = LEFT(CAST(CAST(OLD.`id` + 0 AS CHAR CHARACTER SET utf8mb4) AS BINARY), 96) AND ((sexton_c.is_root = 1 OR sexton_t.status = 'confirmed' OR (NEW.`deleted` IS NULL OR NEW.`deleted` = 0) AND NOT ((OLD.`deleted` IS NULL OR OLD.`deleted` = 0)) AND NOT ((NOT (NEW.`user_id` <=> OLD.`user_id`)))) OR ((NOT (NEW.`id` <=> OLD.`id`))));
    ELSE
      SELECT min(CONCAT(coalesce(sexton_t.entity_type, sexton_c.entity_type), ' ', coalesce(sexton_t.entity_id, sexton_c.entity_id))) INTO sexton_who FROM `sexton_claim` AS sexton_c LEFT JOIN `sexton_tombstone` AS sexton_t ON sexton_t.id = sexton_c.deletion
      WHERE sexton_c.target = 151212657812070 AND sexton_c.row_key = LEFT(CAST(CAST(OLD.`id` + 0 AS CHAR CHARACTER SET utf8mb4) AS BINARY), 96) AND ((sexton_c.is_root = 1 OR sexton_t.status = 'confirmed' OR (NEW.`deleted` IS NULL OR NEW.`deleted` = 0) AND NOT ((OLD.`deleted` IS NULL OR OLD.`deleted` = 0)) AND NOT ((NOT (NEW.`user_id` <=> OLD.`user_id`)))) OR ((NOT (NEW.`id` <=> OLD.`id`)))) LOCK IN SHARE MODE;
    END IF;
    IF sexton_who IS NOT NULL THEN
      SET sexton_who = LEFT(CONCAT_WS('', 'sexton: ', sexton_who, ' is deleted, so this row of orders cannot change'), 128);
      SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = sexton_who;
    END IF;
  END IF;
  IF ((NOT (NEW.`user_id` <=> OLD.`user_id`))) THEN
    IF sexton_fresh THEN
      SELECT min(CONCAT(coalesce(sexton_t.entity_type, sexton_c.entity_type), ' ', coalesce(sexton_t.entity_id, sexton_c.entity_id))) INTO sexton_who FROM `sexton_claim` AS sexton_c LEFT JOIN `sexton_tombstone` AS sexton_t ON sexton_t.id = sexton_c.deletion
      WHERE sexton_c.target = 166348980919621 AND sexton_c.row_key = CAST(SHA2(CAST(NEW.`user_id` + 0 AS CHAR CHARACTER SET utf8mb4), 256) AS BINARY);
    ELSE
      SELECT min(CONCAT(coalesce(sexton_t.entity_type, sexton_c.entity_type), ' ', coalesce(sexton_t.entity_id, sexton_c.entity_id))) INTO sexton_who FROM `sexton_claim` AS sexton_c LEFT JOIN `sexton_tombstone` AS sexton_t ON sexton_t.id = sexton_c.deletion
      WHERE sexton_c.target = 166348980919621 AND sexton_c.row_key = CAST(SHA2(CAST(NEW.`user_id` + 0 AS CHAR CHARACTER SET utf8mb4), 256) AS BINARY) LOCK IN SHARE MODE;
    END IF;
    IF sexton_who IS NOT NULL THEN
      SET sexton_who = LEFT(CONCAT_WS('', 'sexton: ', sexton_who, ' is deleted, so orders(user_id) cannot refer to that'), 128);
      SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = sexton_who;
    END IF;
  END IF;
  END IF;
END;;
DELIMITER ;

DROP TRIGGER IF EXISTS `sexton_ecc4821a9a3de813`;

DELIMITER ;;
CREATE TRIGGER `sexton_ecc4821a9a3de813` AFTER INSERT ON `orders` FOR EACH ROW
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
      WHERE sexton_c.target = 151212657812070 AND sexton_c.row_key = LEFT(CAST(CAST(NEW.`id` + 0 AS CHAR CHARACTER SET utf8mb4) AS BINARY), 96) AND (sexton_c.is_root = 0 OR sexton_t.status = 'purged');
    ELSE
      SELECT min(CONCAT(coalesce(sexton_t.entity_type, sexton_c.entity_type), ' ', coalesce(sexton_t.entity_id, sexton_c.entity_id))) INTO sexton_who FROM `sexton_claim` AS sexton_c LEFT JOIN `sexton_tombstone` AS sexton_t ON sexton_t.id = sexton_c.deletion
      WHERE sexton_c.target = 151212657812070 AND sexton_c.row_key = LEFT(CAST(CAST(NEW.`id` + 0 AS CHAR CHARACTER SET utf8mb4) AS BINARY), 96) AND (sexton_c.is_root = 0 OR sexton_t.status = 'purged') LOCK IN SHARE MODE;
    END IF;
    IF sexton_who IS NOT NULL THEN
      DELETE FROM `sexton_claim` WHERE target = 151212657812070 AND row_key = LEFT(CAST(CAST(NEW.`id` + 0 AS CHAR CHARACTER SET utf8mb4) AS BINARY), 96) AND (is_root = 0 AND mark IS NULL OR EXISTS (SELECT 1 FROM `sexton_tombstone` AS sexton_t WHERE sexton_t.id = deletion AND (sexton_t.status = 'purged' OR sexton_t.status = 'confirmed' AND is_root = 0)));
      INSERT INTO `sexton_move` (deletion) SELECT deletion FROM `sexton_claim` WHERE target = 151212657812070 AND row_key = LEFT(CAST(CAST(NEW.`id` + 0 AS CHAR CHARACTER SET utf8mb4) AS BINARY), 96) AND is_root = 0;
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

INSERT INTO `sexton_object` (`name`, `digest`) VALUES ('point 151212657812070','orders(id) with mark deleted'), ('point 166348980919621','entity user(id) as entity user'), ('view 	orders_live','af3d89c163bd7773d2903c09a28bafcefe3401b17f3b28e6d0ce443191214989'), ('view 	sexton_deleted','aef5bbe723044e7a5f78430f36424dbc7dadb9a27a05ae3685c9a5bbc86854ff') ;

UPDATE `sexton_tombstone` SET stage = 0 WHERE status IN ('pending', 'blocked');

UPDATE `sexton_stream` SET changes = changes + 1;

UPDATE `sexton_control` SET generation = '0852ad5d74ba406ca54dc5a36c99d980bb54ff3d7d147d0a97d4c54bb9189cee', graph = '{"entities":{"user":null},"keys":[],"links":[{"collect":false,"entity":"user","from":{"columns":["user_id"],"table":"orders"},"on_delete":"delete","set":[]}],"owners":{},"service":"orders"}';


DELETE FROM orders;
INSERT INTO orders VALUES (30, 3, 0);
INSERT INTO orders VALUES (40, 4, 1);
INSERT INTO orders VALUES (50, 5, 0);
INSERT INTO orders VALUES (60, 6, 1);
INSERT INTO orders VALUES (70, 7, 0);
INSERT INTO orders VALUES (80, 8, 0);
INSERT INTO orders VALUES (90, 9, 0);
INSERT INTO sexton_audit VALUES (1, '2026-12-29 16:18:15.385537', 'installed', NULL, NULL, NULL, 'root', NULL, '3451a2f664e309f8541460deb4cc94f860ecb459946c0a22e55de12fcf9f78a1', 'format version 2', '132617de46dad88bae429e9b59d20110edd15703e56543eac98e05cf66547825');
INSERT INTO sexton_audit VALUES (2, '2026-12-29 16:18:16.621639', 'requested', 'user', '1', 'ff348577-d430-4804-96ce-cbae34444260', 'root', NULL, '3451a2f664e309f8541460deb4cc94f860ecb459946c0a22e55de12fcf9f78a1', 'by service users', '5367f2c5f3809d90aa3145dc40a14fd00770b1c203eb4a8ae3fb8f13ff003735');
INSERT INTO sexton_audit VALUES (3, '2026-12-29 16:18:16.965245', 'purged', 'user', '1', 'ff348577-d430-4804-96ce-cbae34444260', 'root', NULL, '3451a2f664e309f8541460deb4cc94f860ecb459946c0a22e55de12fcf9f78a1', '{"orders":{"deleted":1}}', 'aed0a7b0887430ad76fc50f777ce135133a723c9fc265502c1c6ad23dc0d8c2a');
INSERT INTO sexton_audit VALUES (4, '2026-12-29 16:18:17.956105', 'requested', 'user', '2', 'd1bfdc3e-30ec-4e9f-8e2a-b22c7cbd2fe2', 'ann', NULL, '3451a2f664e309f8541460deb4cc94f860ecb459946c0a22e55de12fcf9f78a1', 'by service users', '23a7c7916aad86d7217cf4975e6bc63a741c5fb1ba31ede5cd2ab1c2d10cbac2');
INSERT INTO sexton_audit VALUES (5, '2026-12-29 16:18:17.956105', 'requested', 'user', '3', '94cd6c90-dde1-4897-9365-4dac5b927f5d', 'root', NULL, '3451a2f664e309f8541460deb4cc94f860ecb459946c0a22e55de12fcf9f78a1', 'by service users', 'f27d1258767d786544bef6b9c128a08bc868a3b64cc44e91e486d99850c65d7e');
INSERT INTO sexton_audit VALUES (6, '2026-12-29 16:18:17.956105', 'requested', 'user', '4', '75243e17-2c5a-406a-b598-d2727cdfef8c', 'root', NULL, '3451a2f664e309f8541460deb4cc94f860ecb459946c0a22e55de12fcf9f78a1', 'by service users', '2123387783e1435997bea803277610275876c3d2139da95a633a084497055f1d');
INSERT INTO sexton_audit VALUES (7, '2026-12-29 16:18:18.367263', 'purged', 'user', '2', 'd1bfdc3e-30ec-4e9f-8e2a-b22c7cbd2fe2', 'ann', NULL, '3451a2f664e309f8541460deb4cc94f860ecb459946c0a22e55de12fcf9f78a1', '{"orders":{"deleted":1}}', 'e7271c3ab208b1184530e66a5358241173a53ea6f6f9c44f02665edfc0446114');
INSERT INTO sexton_audit VALUES (8, '2026-12-29 16:18:19.261442', 'restored', 'user', '3', '94cd6c90-dde1-4897-9365-4dac5b927f5d', 'root', NULL, '3451a2f664e309f8541460deb4cc94f860ecb459946c0a22e55de12fcf9f78a1', 'from the stream', 'e760a504c0ded47f3e2a491333810d064f77c1ccf9ede72ec680b664743a6cb3');
INSERT INTO sexton_audit VALUES (9, '2026-12-29 16:18:19.780170', 'requested', 'user', '6', 'c2e13153-9dcd-440a-8b3b-0a1834dc54bf', 'root', NULL, '3451a2f664e309f8541460deb4cc94f860ecb459946c0a22e55de12fcf9f78a1', 'by service users', '33e39a863dc6eb9e1f1476b51ec9a84fccff29922bf96a9ea958d6c4bf3537bf');
DELETE FROM sexton_control;
INSERT INTO sexton_control VALUES (1, 2, NULL, NULL, 'acc9531d-afee-4a73-8f25-e4f6a0018c93', '0852ad5d74ba406ca54dc5a36c99d980bb54ff3d7d147d0a97d4c54bb9189cee', '{"entities":{"user":null},"keys":[],"links":[{"collect":false,"entity":"user","from":{"columns":["user_id"],"table":"orders"},"on_delete":"delete","set":[]}],"owners":{},"service":"orders"}');
DELETE FROM sexton_counter;
INSERT INTO sexton_counter VALUES (1, 5, 9, '33e39a863dc6eb9e1f1476b51ec9a84fccff29922bf96a9ea958d6c4bf3537bf', NULL, 0);
DELETE FROM sexton_epoch;
INSERT INTO sexton_epoch VALUES (3);
DELETE FROM sexton_history;
INSERT INTO sexton_history VALUES (1, 'user', '1', 'ff348577-d430-4804-96ce-cbae34444260', 'ff348577-d430-4804-96ce-cbae34444260', 'stream', 'root', NULL, NULL, NULL, x'0331', '2026-12-29 16:18:16.363000', 'purged', 3, 2, '2026-12-29 16:18:16.363000', '2026-12-29 16:18:16.965245', '2026-12-29 16:18:16.965245', NULL, NULL, '{"orders":{"deleted":1}}', 'users', NULL, 3, NULL, 4, 4, 20, 4, 1798561096968, NULL, NULL);
DELETE FROM sexton_lease;
INSERT INTO sexton_lease VALUES (1, 15, '', NULL);
DELETE FROM sexton_object;
INSERT INTO sexton_object VALUES ('point 151212657812070', 'orders(id) with mark deleted');
INSERT INTO sexton_object VALUES ('point 166348980919621', 'entity user(id) as entity user');
INSERT INTO sexton_object VALUES ('view 	orders_live', 'af3d89c163bd7773d2903c09a28bafcefe3401b17f3b28e6d0ce443191214989');
INSERT INTO sexton_object VALUES ('view 	sexton_deleted', 'aef5bbe723044e7a5f78430f36424dbc7dadb9a27a05ae3685c9a5bbc86854ff');
DELETE FROM sexton_outbox;
INSERT INTO sexton_outbox VALUES (1, '9e56e072-81ba-46c5-9c4e-edac9f0d0515', 'service', 'orders', 'SubscriberAnnounced', '{"entityTypes":["user"],"eventId":"9e56e072-81ba-46c5-9c4e-edac9f0d0515","eventType":"SubscriberAnnounced","metadata":{"installation":"acc9531d-afee-4a73-8f25-e4f6a0018c93","sourceService":"orders"},"occurredAt":"2026-12-29T16:18:15.821Z"}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:15.821726');
INSERT INTO sexton_outbox VALUES (2, '8cd49581-5c9c-4d5c-a3ec-1ca606c9049e', 'user', '1', 'EntityDeleteConfirmed', '{"deleteEventId":"ff348577-d430-4804-96ce-cbae34444260","entityId":"1","entityType":"user","eventId":"8cd49581-5c9c-4d5c-a3ec-1ca606c9049e","eventType":"EntityDeleteConfirmed","final":true,"metadata":{"installation":"acc9531d-afee-4a73-8f25-e4f6a0018c93","sourceService":"orders"},"occurredAt":"2026-12-29T16:18:16.641Z","sequence":1798561096641}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:16.641321');
INSERT INTO sexton_outbox VALUES (3, 'dff96b4c-ccde-4d77-84d4-b8336f9ba8a1', 'user', '1', 'EntityPurged', '{"deleteEventId":"ff348577-d430-4804-96ce-cbae34444260","entityId":"1","entityType":"user","eventId":"dff96b4c-ccde-4d77-84d4-b8336f9ba8a1","eventType":"EntityPurged","metadata":{"installation":"acc9531d-afee-4a73-8f25-e4f6a0018c93","sourceService":"orders"},"occurredAt":"2026-12-29T16:18:16.968Z","sequence":1798561096968,"tables":{"orders":{"deleted":1}}}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:16.968492');
INSERT INTO sexton_outbox VALUES (4, '75722397-df55-45ee-a800-c27154f00816', 'user', '2', 'EntityDeleteConfirmed', '{"deleteEventId":"d1bfdc3e-30ec-4e9f-8e2a-b22c7cbd2fe2","entityId":"2","entityType":"user","eventId":"75722397-df55-45ee-a800-c27154f00816","eventType":"EntityDeleteConfirmed","final":true,"metadata":{"installation":"acc9531d-afee-4a73-8f25-e4f6a0018c93","sourceService":"orders"},"occurredAt":"2026-12-29T16:18:17.979Z","sequence":1798561097979}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:17.979086');
INSERT INTO sexton_outbox VALUES (5, '7cd6e397-1c0a-460b-acb6-bfab58b4924c', 'user', '3', 'EntityDeleteConfirmed', '{"deleteEventId":"94cd6c90-dde1-4897-9365-4dac5b927f5d","entityId":"3","entityType":"user","eventId":"7cd6e397-1c0a-460b-acb6-bfab58b4924c","eventType":"EntityDeleteConfirmed","metadata":{"installation":"acc9531d-afee-4a73-8f25-e4f6a0018c93","sourceService":"orders"},"occurredAt":"2026-12-29T16:18:17.979Z","sequence":1798561097979}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:17.979086');
INSERT INTO sexton_outbox VALUES (6, 'ef80e506-3f01-4e9b-9899-6c9633c9f1b6', 'user', '4', 'EntityDeleteConfirmed', '{"deleteEventId":"75243e17-2c5a-406a-b598-d2727cdfef8c","entityId":"4","entityType":"user","eventId":"ef80e506-3f01-4e9b-9899-6c9633c9f1b6","eventType":"EntityDeleteConfirmed","metadata":{"installation":"acc9531d-afee-4a73-8f25-e4f6a0018c93","sourceService":"orders"},"occurredAt":"2026-12-29T16:18:17.979Z","sequence":1798561097979}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:17.979086');
INSERT INTO sexton_outbox VALUES (7, '5a88c87b-0773-4cda-bde6-e00f84cde261', 'user', '2', 'EntityPurged', '{"deleteEventId":"d1bfdc3e-30ec-4e9f-8e2a-b22c7cbd2fe2","entityId":"2","entityType":"user","eventId":"5a88c87b-0773-4cda-bde6-e00f84cde261","eventType":"EntityPurged","metadata":{"installation":"acc9531d-afee-4a73-8f25-e4f6a0018c93","sourceService":"orders"},"occurredAt":"2026-12-29T16:18:18.370Z","sequence":1798561098370,"tables":{"orders":{"deleted":1}}}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:18.370553');
INSERT INTO sexton_outbox VALUES (8, 'e52d787c-5681-479f-b09b-032967b832c1', 'user', '6', 'EntityDeleteConfirmed', '{"deleteEventId":"c2e13153-9dcd-440a-8b3b-0a1834dc54bf","entityId":"6","entityType":"user","eventId":"e52d787c-5681-479f-b09b-032967b832c1","eventType":"EntityDeleteConfirmed","final":true,"metadata":{"installation":"acc9531d-afee-4a73-8f25-e4f6a0018c93","sourceService":"orders"},"occurredAt":"2026-12-29T16:18:19.798Z","sequence":1798561099798}', 'sent', 1, NULL, NULL, '2026-12-29 16:18:19.798785');
DELETE FROM sexton_owner;
INSERT INTO sexton_owner VALUES ('user', 'users');
DELETE FROM sexton_position;
INSERT INTO sexton_position VALUES ('events', 0, 20, 19, 'b05d192bbb8080a4e9b5ec601994f60e4ef7efc923acd0c5bb799431cf46383c');
DELETE FROM sexton_service;
INSERT INTO sexton_service VALUES ('users', NULL, '2026-12-29 16:18:15.640000');
DELETE FROM sexton_stream;
INSERT INTO sexton_stream VALUES (1, 'service orders
user referred to ', '2026-12-29 16:18:15.821726', 0, NULL);
DELETE FROM sexton_tombstone;
INSERT INTO sexton_tombstone VALUES (2, 'user', '2', 'd1bfdc3e-30ec-4e9f-8e2a-b22c7cbd2fe2', 'd1bfdc3e-30ec-4e9f-8e2a-b22c7cbd2fe2', 'stream', 'ann', NULL, NULL, NULL, x'0332', '2026-12-29 16:18:17.567000', 'purged', 3, 2, '2026-12-29 16:18:17.567000', '2026-12-29 16:18:18.367263', '2126-12-05 16:18:18.367263', NULL, NULL, '{"orders":{"deleted":1}}', 'users', NULL, 3, NULL, 4, 4, 20, 4, 1798561098370, NULL, NULL);
INSERT INTO sexton_tombstone VALUES (3, 'user', '3', '94cd6c90-dde1-4897-9365-4dac5b927f5d', '94cd6c90-dde1-4897-9365-4dac5b927f5d', 'stream', 'root', NULL, NULL, NULL, x'0333', '2026-12-29 16:18:17.671000', 'restored', 1, 2, '2036-12-26 16:18:17.671000', '2026-12-29 16:18:19.269184', '2126-12-05 16:18:19.269184', NULL, NULL, '{}', 'users', NULL, 3, NULL, 3, 3, 19, 2, 1798561097979, NULL, NULL);
INSERT INTO sexton_tombstone VALUES (4, 'user', '4', '75243e17-2c5a-406a-b598-d2727cdfef8c', '75243e17-2c5a-406a-b598-d2727cdfef8c', 'stream', 'root', NULL, NULL, NULL, x'0334', '2026-12-29 16:18:17.671000', 'pending', 1, 1, '2036-12-26 16:18:17.671000', '2026-12-29 16:18:17.956105', NULL, NULL, NULL, '{}', 'users', NULL, 1, NULL, 1, 1, 9, 2, 1798561097979, NULL, NULL);
INSERT INTO sexton_tombstone VALUES (5, 'user', '6', 'c2e13153-9dcd-440a-8b3b-0a1834dc54bf', 'c2e13153-9dcd-440a-8b3b-0a1834dc54bf', 'stream', 'root', NULL, NULL, NULL, x'0336', '2026-12-29 16:18:19.603000', 'pending', 1, 1, '2026-12-29 16:18:19.603000', '2026-12-29 16:18:19.780170', NULL, NULL, NULL, '{}', 'users', NULL, 1, NULL, 2, 2, 10, 3, 1798561099798, NULL, NULL);
DELETE FROM sexton_claim;
INSERT INTO sexton_claim VALUES (2, 151212657812070, x'3230', x'013230', 0, NULL, NULL, 1, 0);
INSERT INTO sexton_claim VALUES (2, 166348980919621, x'64343733356533613236356531366565653033663539373138623962356430333031396330376438623663353166393064613361363636656563313361623335', x'0332', 1, 'user', '2', 0, NULL);
INSERT INTO sexton_claim VALUES (4, 151212657812070, x'3430', x'013430', 0, NULL, NULL, 1, 0);
INSERT INTO sexton_claim VALUES (4, 166348980919621, x'34623232373737376434646431666336316336663838346634383634316430326234643132316433666433323863623038623535333166636163646162663861', x'0334', 1, 'user', '4', 0, NULL);
INSERT INTO sexton_claim VALUES (5, 151212657812070, x'3630', x'013630', 0, NULL, NULL, 1, 0);
INSERT INTO sexton_claim VALUES (5, 166348980919621, x'65376636633031313737366538646237636433333062353431373466643736663764303231366236313233383761356666636662383165366630393139363833', x'0336', 1, 'user', '6', 0, NULL);
