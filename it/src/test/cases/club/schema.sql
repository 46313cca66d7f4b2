-- Keys lie so: s0 (home) has 4, 6 and 42; s1 has 2, 9, 10 and 12; s2 has 5 and 7; s3 has 1, 3, 8 and 11.

CREATE TABLE rooms (id INT PRIMARY KEY AUTO_INCREMENT, name VARCHAR(20) UNIQUE, size INT);
INSERT INTO rooms VALUES (1,'hall',100), (2,'gym',20), (3,'attic',5);
CREATE TABLE hours (room_id INT, day INT, open BOOLEAN, PRIMARY KEY (room_id, day),
  FOREIGN KEY (room_id) REFERENCES rooms (id) ON DELETE CASCADE);
INSERT INTO hours VALUES (1,1,1), (1,2,0), (2,1,1);

CREATE TABLE members (id BIGINT PRIMARY KEY AUTO_INCREMENT, name VARCHAR(20), credit INT);
INSERT INTO members VALUES (1,'ann',10), (2,'bob',20), (4,'cy',40), (5,'di',50);

CREATE TABLE cards (member_id BIGINT, number INT, PRIMARY KEY (member_id, number),
  FOREIGN KEY (member_id) REFERENCES members (id) ON UPDATE CASCADE ON DELETE CASCADE);
INSERT INTO cards VALUES (1,1), (1,2), (2,1);
CREATE TABLE swipes (id BIGINT PRIMARY KEY AUTO_INCREMENT, member_id BIGINT NOT NULL, number INT, room_id INT,
  FOREIGN KEY (member_id, number) REFERENCES cards (member_id, number) ON UPDATE CASCADE ON DELETE CASCADE,
  FOREIGN KEY (room_id) REFERENCES rooms (id) ON DELETE SET NULL);
INSERT INTO swipes VALUES (1,1,1,1), (2,1,2,2), (3,2,1,2);

CREATE TABLE entries (id BIGINT PRIMARY KEY AUTO_INCREMENT, member_id BIGINT NOT NULL, code VARCHAR(5), amount INT,
  UNIQUE (member_id, code));
INSERT INTO entries VALUES (1,1,'a',5), (2,2,'a',3), (3,4,'a',8), (4,5,'a',1), (5,1,'b',7), (6,2,'b',9);
CREATE TABLE tallies (member_id BIGINT PRIMARY KEY, total INT);
INSERT INTO tallies VALUES (1,0), (2,0);
CREATE TABLE tickets (id INT PRIMARY KEY AUTO_INCREMENT, member_id BIGINT NOT NULL);
CREATE TABLE seats (id BIGINT PRIMARY KEY AUTO_INCREMENT, member_id BIGINT NOT NULL, room_id INT,
  FOREIGN KEY (room_id) REFERENCES rooms (id));
INSERT INTO seats VALUES (1,5,3);

-- Not co-located, so that values must be carried between them.
CREATE TABLE sources (id INT PRIMARY KEY, size ENUM('small','big','7'), tags SET('x','y'), made YEAR,
  word VARCHAR(8) COLLATE utf8mb4_general_ci, latin VARCHAR(8) CHARACTER SET latin1, digits VARBINARY(4),
  day DATE, clock TIME, bits BIT(8), seen TIMESTAMP(3) NULL);
INSERT INTO sources VALUES (1,'big','x,y',2024,'Abc','å"\\','12','2024-02-29','10:00:00',b'01000001','2025-01-01 00:00:00.5'),
  (2,'small','',1999,'😀','€','7','1999-12-31','00:00:01',b'00110001',NULL),
  (4,'7',NULL,NULL,NULL,'',NULL,NULL,NULL,NULL,NULL);
CREATE TABLE targets (id INT PRIMARY KEY, number BIGINT, word VARCHAR(12) COLLATE utf8mb4_bin,
  seen TIMESTAMP(3) NULL DEFAULT '2024-01-01 00:00:00');
INSERT INTO targets (id, number, word) VALUES (1,0,'abc'), (2,0,'Abc'), (4,0,'big'), (5,0,NULL);

CREATE TABLE log (id INT PRIMARY KEY AUTO_INCREMENT, note VARCHAR(20));
