-- The comment on `Forum` in data.py describes the shape.
CREATE TABLE users (id BIGINT PRIMARY KEY, name TEXT, deleted_at DATETIME);
CREATE TABLE posts (id BIGINT PRIMARY KEY, user_id BIGINT NOT NULL, body TEXT, deleted_at DATETIME,
  KEY (user_id), CONSTRAINT post_user FOREIGN KEY (user_id) REFERENCES users (id) ON DELETE CASCADE);
CREATE TABLE comments (id BIGINT PRIMARY KEY, post_id BIGINT NOT NULL, body TEXT,
  KEY (post_id), CONSTRAINT comment_post FOREIGN KEY (post_id) REFERENCES posts (id) ON DELETE CASCADE);
INSERT INTO users SELECT seq - 1, MD5(seq), NULL FROM seq_1_to_{users};
INSERT INTO posts SELECT seq - 1, seq * 7919 % {users}, RPAD('x', 100, MD5(seq)), NULL FROM seq_1_to_{posts};
INSERT INTO comments SELECT seq - 1, seq * 7919 % {posts}, RPAD('x', 100, MD5(seq)) FROM seq_1_to_{comments};
