-- Keys 1, 2, 4 and 5 lie on four shards.
CREATE TABLE tickets (
  customer_id INT NOT NULL,
  id INT NOT NULL,
  code VARCHAR(10),
  balance INT,
  quota INT UNSIGNED,
  hits INT,
  next_hit INT NOT NULL DEFAULT (hits + 1),
  body TEXT,
  PRIMARY KEY (customer_id, id),
  FULLTEXT KEY (body));
INSERT INTO tickets VALUES
  (1,11,'9999999999',2147483647,4294967295,3,4,'printer broken'),
  (2,21,'5000000000',-2147483648,0,1,2,'printer works'),
  (4,41,'12',1,1,7,8,'screen broken'),
  (4,42,'7',2,2,9,10,'mouse lost'),
  (5,51,'-4',7,7,5,6,NULL);

CREATE TABLE replies (id INT PRIMARY KEY, ticket_id INT, doc JSON);
INSERT INTO replies VALUES (1,21,NULL), (2,11,'{"a": 1}'), (4,11,NULL), (5,41,NULL);

CREATE TABLE answers (id INT PRIMARY KEY, body TEXT, FULLTEXT KEY (body));
INSERT INTO answers VALUES (11,'restart printer'), (41,'replace screen');

CREATE VIEW newest AS SELECT id, customer_id, hits FROM tickets ORDER BY id DESC;
CREATE VIEW busiest AS SELECT id, customer_id FROM tickets ORDER BY hits DESC;
CREATE VIEW busy_ids AS SELECT id FROM busiest WHERE id > 11;
CREATE VIEW scored (ticket, score) AS SELECT id, hits % 4 FROM tickets ORDER BY 2 DESC, -id;
CREATE VIEW negated AS SELECT id, hits + 1 AS more FROM tickets ORDER BY -more;
CREATE VIEW answered AS SELECT r.id, t.code FROM replies r JOIN tickets t ON t.id = r.ticket_id ORDER BY t.hits DESC, r.id;
CREATE VIEW loads AS SELECT customer_id, SUM(hits) AS hits FROM tickets GROUP BY customer_id ORDER BY 2 DESC;

CREATE TABLE forms (
  id INT PRIMARY KEY,
  grade TINYINT UNSIGNED,
  serial INT(5) ZEROFILL,
  doc JSON,
  brief VARCHAR(20) CHECK (JSON_VALID(brief)),
  draft TEXT CHECK (JSON_VALID(draft) OR draft = ''));
INSERT INTO forms VALUES (1,1,5,'{"n":2,  "s":"é"}','[1]',''), (2,200,123456,'"a\\u00e9\\"b"','{"b":2}','[2]'),
  (4,3,77,'1.50',NULL,NULL), (5,NULL,NULL,'null','true',''), (7,4,8,' {"n": 3}\n',NULL,NULL);
CREATE VIEW wrapped AS SELECT id, JSON_OBJECT('d', doc) AS doc FROM forms;
