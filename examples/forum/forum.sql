-- A small forum on SQLite, for the guide to a privacy request: sqlite3 forum.db < forum.sql

CREATE TABLE users (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  email TEXT NOT NULL UNIQUE,
  name TEXT,
  password_hash TEXT,
  avatar TEXT  -- a file in uploads/avatars
);
CREATE TABLE posts (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  body TEXT NOT NULL
);
CREATE TABLE replies (
  id INTEGER PRIMARY KEY,
  post_id INTEGER NOT NULL REFERENCES posts ON DELETE CASCADE,
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  body TEXT NOT NULL
);
CREATE TABLE logins (
  id INTEGER PRIMARY KEY,
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  ip TEXT NOT NULL,
  seen_at TIMESTAMP NOT NULL
);
CREATE TABLE payments (
  id INTEGER PRIMARY KEY,
  user_id INTEGER NOT NULL REFERENCES users,
  cents INTEGER NOT NULL
);
-- `members` is a JSON array of user IDs.
CREATE TABLE chats (id INTEGER PRIMARY KEY, members TEXT NOT NULL);

CREATE INDEX posts_user ON posts (user_id);
CREATE INDEX replies_post ON replies (post_id);
CREATE INDEX replies_user ON replies (user_id);
CREATE INDEX logins_user ON logins (user_id);
CREATE INDEX logins_seen ON logins (seen_at);
CREATE INDEX payments_user ON payments (user_id);

INSERT INTO users VALUES
  (1, 'ada@example.com', 'Ada', 'the hash of one password', 'ada.png'),
  (2, 'bob@example.com', 'Bob', 'the hash of another', 'bob.png');
INSERT INTO posts VALUES (1, 1, 'Has anyone built the engine?'), (2, 2, 'Selling punched cards');
INSERT INTO replies VALUES (1, 1, 2, 'Only a part of it.'), (2, 2, 1, 'I will take a hundred.');
INSERT INTO logins VALUES
  (1, 1, '192.0.2.1', datetime('now', '-400 days')),
  (2, 2, '192.0.2.2', datetime('now', '-400 days')),
  (3, 1, '192.0.2.3', datetime('now', '-1 days'));
INSERT INTO payments VALUES (1, 1, 500), (2, 2, 500);
INSERT INTO chats VALUES (1, '[1,2]'), (2, '[2]');
