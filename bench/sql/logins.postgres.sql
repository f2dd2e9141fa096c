-- A log with one row a second, and an address in each.
CREATE TABLE logins (
  id BIGINT PRIMARY KEY, seen TIMESTAMP NOT NULL, ip VARCHAR(45), agent TEXT);

INSERT INTO logins
SELECT n, TIMESTAMP '{start}' + n * INTERVAL '1 second', '192.0.2.' || n % 256, repeat(md5(n::text), 2)
FROM generate_series(1, {count}) n;

CREATE INDEX ON logins (seen);
