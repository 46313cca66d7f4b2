-- Integer keys lie so: s0 (home) has 4, 6 and 42; s1 has 2, 9, 10 and 12; s2 has 5 and 7;
-- s3 has 1, 3, 8, 11 and -7.

CREATE TABLE products (id INT PRIMARY KEY, name VARCHAR(20), category VARCHAR(10), price DECIMAL(8,2));
INSERT INTO products VALUES (1,'pen','desk',1.50), (2,'ink','desk',4.25), (3,'lamp','light',30.00),
  (4,'bulb','light',2.10), (5,'rug','floor',80.00), (6,'unsold',NULL,NULL);

CREATE TABLE lands (land CHAR(2) PRIMARY KEY, continent VARCHAR(10));
INSERT INTO lands VALUES ('DE','Europe'), ('FR','Europe'), ('NO','Europe'), ('US','America'), ('JP','Asia');

CREATE TABLE customers (
  id BIGINT PRIMARY KEY AUTO_INCREMENT,
  name VARCHAR(30) NOT NULL,
  land CHAR(2),
  plan ENUM('free','plus','gold'),
  born DATE,
  credit DECIMAL(10,2),
  referrer_id BIGINT);
INSERT INTO customers VALUES
  (1,'apple','DE','plus','1990-01-15',100.00,NULL),
  (2,'Berry','de','gold','1985-06-30',250.50,1),
  (3,'cherry','FR','free',NULL,0.00,2),
  (4,'Élder','FR','free','2000-02-29',NULL,2),
  (5,'elm','US','gold','1975-12-01',-20.25,4),
  (6,'Fig',NULL,'plus','1990-01-15',100.00,5),
  (7,'grape','us',NULL,'1999-09-09',7.77,NULL),
  (8,'Ångström','NO','free','1968-03-03',15.00,7),
  (9,'_under','NO','plus',NULL,NULL,7),
  (10,'Zest','DE','free','2001-11-11',999.99,1),
  (11,'10 limes','BR','gold','1980-08-08',42.00,99),
  (12,'9 plums',NULL,NULL,'1995-05-05',0.01,10),
  (42,'O''Hara','US','plus','1942-04-02',42.00,3),
  (-7,'minus','FR','free','1977-07-07',-7.00,NULL);

-- Customers 11, 12 and -7 have no orders, and order 990 has no customer.
CREATE TABLE orders (
  id BIGINT PRIMARY KEY AUTO_INCREMENT,
  customer_id BIGINT NOT NULL,
  status VARCHAR(10) DEFAULT 'new',
  total DECIMAL(10,2),
  weight DOUBLE,
  placed DATETIME(3),
  KEY (customer_id));
INSERT INTO orders VALUES
  (101,1,'paid',10.00,0.5,'2024-01-01 10:00:00.001'),
  (102,1,'paid',20.00,1.25,'2024-02-01 10:00:00'),
  (103,1,'new',NULL,NULL,'2024-03-05 23:59:59.999'),
  (201,2,'paid',20.00,2,'2024-01-01 10:00:00.002'),
  (202,2,'sent',99.99,10.5,'2024-02-14 08:30:00'),
  (301,3,'new',5.25,0.125,'2023-12-31 23:59:59'),
  (401,4,'paid',300.00,25,'2024-01-20 12:00:00'),
  (402,4,'void',0.00,0,NULL),
  (403,4,'sent',45.10,3.75,'2024-03-01 00:00:00'),
  (404,4,'paid',10.00,0.5,'2024-03-02 09:15:00'),
  (501,5,'sent',99.99,9,'2024-02-15 08:30:00'),
  (502,5,NULL,-15.00,-1,'2024-04-01 01:00:00'),
  (601,6,'paid',61.00,6,'2024-01-06 06:00:00'),
  (701,7,'new',7.70,0.75,'2024-04-07 07:00:00'),
  (702,7,'paid',150.00,12,'2023-11-07 07:00:00'),
  (703,7,'paid',20.00,2,'2024-02-29 12:00:00'),
  (801,8,'void',NULL,NULL,'2024-01-08 08:00:00'),
  (901,9,'sent',9.00,1,'2024-03-09 09:00:00'),
  (990,99,'paid',1.00,0.25,'2022-01-01 00:00:00'),
  (1001,10,'paid',1000.01,100,'2024-04-10 10:10:10.100'),
  (1002,10,'new',33.33,3,'2024-04-11 10:10:10'),
  (4201,42,'sent',42.00,4.25,'2024-04-02 04:20:00');

CREATE TABLE items (
  customer_id BIGINT NOT NULL,
  order_id BIGINT NOT NULL,
  line INT NOT NULL,
  product_id INT,
  quantity INT NOT NULL DEFAULT 1,
  PRIMARY KEY (customer_id, order_id, line));
INSERT INTO items VALUES (1,101,1,1,2), (1,101,2,2,1), (1,102,1,4,9), (2,201,1,1,5), (2,202,1,5,1),
  (2,202,2,3,1), (3,301,1,2,1), (4,401,1,5,3), (4,401,2,3,2), (4,403,1,NULL,7), (5,501,1,3,3),
  (6,601,1,3,2), (7,701,1,1,4), (7,702,1,5,2), (10,1001,1,5,12), (42,4201,1,4,20);

-- A key that may be NULL.
CREATE TABLE notes (id BIGINT PRIMARY KEY AUTO_INCREMENT, customer_id BIGINT, body VARCHAR(40));
INSERT INTO notes VALUES (1,1,'first'), (2,2,'second'), (3,NULL,'nobody'), (4,NULL,'no one'),
  (5,5,'id = 1'), (6,4,'FIRST'), (7,7,'fírst');

-- Rows on one shard, and on none.
CREATE TABLE refunds (customer_id BIGINT, order_id BIGINT, amount DECIMAL(8,2));
INSERT INTO refunds VALUES (5,501,9.99), (7,702,50.00), (7,702,50.00);
CREATE TABLE disputes (customer_id BIGINT, amount DECIMAL(8,2));

-- The types whose order or sum Java would get wrong.
CREATE TABLE samples (
  id BIGINT PRIMARY KEY,
  exact VARCHAR(10) COLLATE utf8mb4_bin,
  padded VARCHAR(10) COLLATE utf8mb4_general_ci,
  sharp VARCHAR(10) COLLATE utf8mb4_unicode_ci,
  swedish VARCHAR(10) CHARACTER SET latin1,
  raw VARBINARY(8),
  big BIGINT UNSIGNED,
  flag TINYINT(1),
  bits BIT(8),
  single FLOAT,
  wide DECIMAL(40,20),
  span TIME(2),
  yr YEAR,
  stamp TIMESTAMP(6) NULL,
  colours SET('red','green','blue'),
  doc JSON,
  story TEXT);
INSERT INTO samples VALUES
  (1,'a','a','ss','z',0x00,18446744073709551615,1,b'00000001',1.5,0.00000000000000000001,'-838:59:59',1901,'2024-01-01 00:00:00.000001','blue','{"n": 10, "s": "x"}','Once'),
  (2,'B','a ','ß','å',0xFF,18446744073709551614,0,b'10000000',-2.25,12345678901234567890.5,'100:00:00',2155,'2024-01-01 00:00:00.000002','red,green','{"n": 9, "s": "Y"}','once'),
  (3,'é','a\t','st','ä',0x0000,9223372036854775808,2,b'01111111',0.1,-1,'09:00:00.50',2000,'1999-12-31 23:59:59','red','{"n": 1.5}','twice'),
  (4,'😀','A','sr','ö',0x7F,0,NULL,b'11111111',NULL,3,'-00:00:00.25',NULL,NULL,'','{"n": null}',NULL),
  (5,'ﬁ','b','SS','a',0x80,9223372036854775807,1,NULL,1e10,NULL,'24:00:00',1999,'2037-01-01 00:00:00','green,blue',NULL,''),
  (6,'A','','Œ','Y','',1,0,b'00000000',1048570,0.33333333333333333333,NULL,2024,'2024-06-01 12:00:00',NULL,'[1, 2]','Thrice'),
  (7,NULL,NULL,'oe','ü',NULL,NULL,1,b'00000011',0,7,'00:00:00',2000,'2024-01-01 00:00:00','green','{"n": -3, "s": "x"}','ONCE'),
  (9,'b',' a',NULL,NULL,0x61,10,0,b'00000010',3,-0.5,'-01:00:00',1970,'2001-09-09 01:46:40','red,green,blue','{"n": 100}','a');

-- Not co-located with customers.
CREATE TABLE reviews (id BIGINT PRIMARY KEY AUTO_INCREMENT, product_id INT NOT NULL, customer_id BIGINT, stars TINYINT);
INSERT INTO reviews VALUES (1,1,1,5), (2,1,2,3), (3,1,7,4), (4,2,1,2), (5,2,3,NULL), (6,3,2,5),
  (7,3,5,1), (8,4,42,4), (9,5,4,5), (10,5,10,5), (11,5,NULL,2), (12,5,77,3);

-- One table for each kind of key.
CREATE TABLE logins (name VARCHAR(20) PRIMARY KEY, customer_id BIGINT);
INSERT INTO logins VALUES ('Élise',1), ('bob',2), ('carol',3), ('dave',4), ('o''neil',5), ('back\\slash',6),
  ('42',7), ('042',8), ('',9), ('日本',10), ('50%',42);
CREATE TABLE visits (name VARCHAR(20) NOT NULL, number INT NOT NULL, PRIMARY KEY (name, number));
INSERT INTO visits VALUES ('elise',1), ('ELISE',2), ('Bob',1), ('dave',1), ('DAVE',2), ('stranger',1);
CREATE TABLE coupons (code VARCHAR(10) COLLATE utf8mb4_bin PRIMARY KEY, percent INT);
INSERT INTO coupons VALUES ('SAVE',10), ('save',20), ('Save',30), ('sAVE',35), ('😀',40), ('sävé',50);
CREATE TABLE cities (name CHAR(12) CHARACTER SET latin1 PRIMARY KEY, people INT);
INSERT INTO cities VALUES ('Malmö',360), ('Malmo',1), ('Zürich',440), ('Oslo',710), ('Nice',340);
CREATE TABLE devices (id BINARY(16) PRIMARY KEY, label VARCHAR(10));
INSERT INTO devices VALUES (0x00112233445566778899AABBCCDDEEFF,'phone'), (0xFFEEDDCCBBAA99887766554433221100,'tablet'),
  ('sixteen letters!','text'), (0xAB,'padded'), (0x275C00000000000000000000000000FF,'quotes');
CREATE TABLE tokens (token VARBINARY(8) PRIMARY KEY, uses INT);
INSERT INTO tokens VALUES ('abc',1), ('ABC',2), ('abc ',3), (0x61626300,4), ('',5), (0xC3A9,6);
CREATE TABLE takings (day DATE PRIMARY KEY, amount DECIMAL(8,2));
INSERT INTO takings VALUES ('2024-01-01',30), ('2024-01-02',12.5), ('2024-02-29',20), ('2024-03-01',45.1),
  ('1999-12-31',1), ('2024-04-07',7.7);
CREATE TABLE readings (taken DATETIME(3) PRIMARY KEY, level INT);
INSERT INTO readings VALUES ('2024-01-01 00:00:00',1), ('2024-01-01 10:00:00',2), ('2024-01-01 10:00:00.500',3),
  ('2024-01-01 10:00:00.501',4), ('2024-02-29 23:59:59.999',5), ('2024-01-01 19:00:00',6);
CREATE TABLE serials (id BIGINT UNSIGNED PRIMARY KEY, label VARCHAR(10));
INSERT INTO serials VALUES (0,'zero'), (1,'one'), (9007199254740992,'even'), (9007199254740993,'odd'),
  (9223372036854775808,'half'), (18446744073709551615,'last');

-- Home tables.
CREATE TABLE settings (name VARCHAR(20) PRIMARY KEY, val VARCHAR(20));
INSERT INTO settings VALUES ('currency','EUR'), ('vip','2'), ('threshold','50');
CREATE TABLE audit (id INT PRIMARY KEY AUTO_INCREMENT, customer_id BIGINT, action VARCHAR(20));
INSERT INTO audit VALUES (1,1,'login'), (2,2,'login'), (3,2,'logout'), (4,4,'login'), (5,NULL,'boot');

CREATE VIEW paid_orders AS SELECT id, customer_id, total FROM orders WHERE status = 'paid';
CREATE VIEW status_totals AS SELECT status, COUNT(*) AS n, SUM(total) AS total FROM orders GROUP BY status;
CREATE VIEW big_spenders (who, spent) AS
  SELECT c.name, SUM(p.total) FROM customers c JOIN paid_orders p ON p.customer_id = c.id GROUP BY c.id, c.name;
CREATE VIEW top_orders AS SELECT id, total FROM orders ORDER BY total DESC, id LIMIT 3;
