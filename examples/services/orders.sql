CREATE TABLE orders (id INT PRIMARY KEY, user_id INT, deleted_at TIMESTAMP);
INSERT INTO orders VALUES (60, 6, NULL), (70, 7, NULL), (71, 7, NULL);
