-- The comment on `Forum` in data.py describes the shape.
CREATE TABLE users (id bigint PRIMARY KEY, name text, deleted_at timestamptz);
CREATE TABLE posts (id bigint PRIMARY KEY, user_id bigint NOT NULL, body text, deleted_at timestamptz);
CREATE TABLE comments (id bigint PRIMARY KEY, post_id bigint NOT NULL, body text);
INSERT INTO users SELECT n, md5(n::text) FROM generate_series(0, {users} - 1) n;
INSERT INTO posts SELECT n, n * 7919::bigint % {users}, rpad('', 100, md5(n::text))
FROM generate_series(0, {posts} - 1) n;
INSERT INTO comments SELECT n, n * 7919::bigint % {posts}, rpad('', 100, md5(n::text))
FROM generate_series(0, {comments} - 1) n;
CREATE INDEX ON posts (user_id);
CREATE INDEX ON comments (post_id);
ALTER TABLE posts ADD CONSTRAINT post_user FOREIGN KEY (user_id) REFERENCES users ON DELETE CASCADE;
ALTER TABLE comments ADD CONSTRAINT comment_post FOREIGN KEY (post_id) REFERENCES posts ON DELETE CASCADE;
