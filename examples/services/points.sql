CREATE TABLE points (id INT PRIMARY KEY, order_id INT);
INSERT INTO points VALUES (1, 60), (2, 70), (3, 70), (4, 71);
