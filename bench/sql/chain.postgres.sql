CREATE TABLE posts (id bigint PRIMARY KEY, parent_id bigint);
INSERT INTO posts SELECT n, nullif(n, 0) - 1 FROM generate_series(0, {count} - 1) n;
CREATE INDEX ON posts (parent_id);
