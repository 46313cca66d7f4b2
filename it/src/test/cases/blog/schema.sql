-- Users 1 and 2 are on different shards.
CREATE TABLE users (id BIGINT PRIMARY KEY AUTO_INCREMENT, name VARCHAR(20), land CHAR(2), plan ENUM('free','plus','gold'));
CREATE TABLE posts (id BIGINT PRIMARY KEY AUTO_INCREMENT, user_id BIGINT NOT NULL, tag_id INT, state VARCHAR(8), score DECIMAL(8,2));
CREATE TABLE logins (name VARCHAR(20) PRIMARY KEY);
CREATE TABLE tags (id INT PRIMARY KEY, label VARCHAR(20));
INSERT INTO users VALUES (1,'apple','DE','plus'), (2,'Berry','de','gold');
INSERT INTO posts VALUES (11,1,1,'live',10), (12,1,1,'live',20), (21,2,NULL,'live',20), (22,2,NULL,'draft',NULL);
INSERT INTO tags VALUES (1,'pen'), (2,'ink');
INSERT INTO logins VALUES ('demo');
