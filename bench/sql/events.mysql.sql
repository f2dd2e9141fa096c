-- A log with one row a second.
CREATE TABLE events (
  id BIGINT AUTO_INCREMENT PRIMARY KEY, created_at DATETIME NOT NULL, kind INT NOT NULL,
  payload VARCHAR(255));

INSERT INTO events
SELECT seq, TIMESTAMP '{start}' + INTERVAL seq SECOND, seq % 16, RPAD('x', 200, MD5(seq))
FROM seq_1_to_{count};

ALTER TABLE events ADD INDEX (created_at);
