-- A workload for sqlite3 that loads, indexes, joins and aggregates. It can be read again and again.
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER, item TEXT, price REAL);
WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < 100000)
INSERT INTO orders SELECT n, n * 7919 % 20011, printf('item-%x', n * 104729 % 50021), n * 31 % 997 FROM counter;
CREATE INDEX by_customer ON orders (customer);
CREATE INDEX by_item ON orders (item);
SELECT item, sum(price) AS total FROM orders GROUP BY item ORDER BY total DESC LIMIT 3;
SELECT count(*) FROM orders a JOIN orders b USING (customer) WHERE a.price < b.price AND a.item LIKE '%a%';
SELECT max(running) FROM (SELECT sum(price) OVER (PARTITION BY customer ORDER BY id) AS running FROM orders);
DROP TABLE orders;
