-- SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
-- Work for sqlite3: fills a table, indexes it and joins it with itself.
CREATE TABLE t (a, b, c);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 400000)
	INSERT INTO t SELECT i, i * 7919 % 100003, printf('%x-%d', i * 2654435761, i % 97) FROM n;
CREATE INDEX by_b ON t (b);
CREATE INDEX by_c ON t (c);
SELECT count(*), max(x.c || y.c) FROM t x JOIN t y ON x.b = y.b WHERE x.c LIKE '%1%';
SELECT b % 10, count(DISTINCT substr(c, 1, 5)) FROM t GROUP BY 1 ORDER BY 2 LIMIT 1;
