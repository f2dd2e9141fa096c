CREATE TABLE leads (id INT PRIMARY KEY, user_ref TEXT);
INSERT INTO leads VALUES (1, '6'), (2, '7');
