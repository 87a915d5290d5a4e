-- Fills, indexes, joins and sorts a table in memory. It drops the table, so that it can run again.
CREATE TABLE item(id INTEGER PRIMARY KEY, name TEXT, kind INTEGER);
WITH RECURSIVE number(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM number WHERE n < 100000)
INSERT INTO item SELECT n, printf('item %x', n * 7919 % 100003), n % 97 FROM number;
CREATE INDEX item_by_name ON item(name);
SELECT count(*) FROM item AS one JOIN item AS other ON one.name = other.name;
SELECT kind, length(group_concat(upper(name))) FROM item GROUP BY kind ORDER BY 2 LIMIT 3;
DROP TABLE item;
