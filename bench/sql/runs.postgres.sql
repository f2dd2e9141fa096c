-- When each workflow and step ran: the source of the PostgreSQL data sets.
SET work_mem = '256MB';
SET maintenance_work_mem = '256MB';

CREATE TEMPORARY TABLE runs AS
SELECT n, md5(n::text)::uuid::text AS id, 'flow_' || n % 16 AS name, started, took,
       CASE WHEN open THEN 'PENDING' WHEN n % 20 = 0 THEN 'ERROR' ELSE 'SUCCESS' END AS status,
       CASE WHEN NOT open THEN started + took END AS ended
FROM generate_series(1::bigint, {count}) AS n,
     LATERAL (SELECT {epoch} + n * {gap} AS started,
                     {gap} * (1 + abs(hashint8extended(n, 1) % {span})) AS took,
                     hashint8extended(n, 2) % 50 = 0 AS open) AS drawn;

CREATE TEMPORARY VIEW steps AS
SELECT id, step, started, started + took * step / 5 AS at, ended FROM runs, generate_series(0, 4) AS step;
