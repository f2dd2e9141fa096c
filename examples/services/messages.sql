CREATE TABLE messages (id INT PRIMARY KEY, sender_id INT, recipient_id INT);
INSERT INTO messages VALUES (1, 7, 6), (2, 6, 7);
