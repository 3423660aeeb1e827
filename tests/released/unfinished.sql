-- Two paid runs that release 0.1.0 left waiting for their jobs.
BEGIN TRANSACTION;
CREATE TABLE batches (
        run INTEGER NOT NULL, number INTEGER NOT NULL, summary TEXT NOT NULL,
        PRIMARY KEY (run, number));
INSERT INTO "batches" VALUES(1,0,'{"layout": [6, [0, 1], [0, 1, 2, 3, 4, 5]], "shots": [100, 100], "real": [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0]], "imag": 0}');
INSERT INTO "batches" VALUES(2,0,'{"layout": [6, [0, 1], [0, 1, 2, 3, 4, 5]], "shots": [43], "real": [[0.5, 0.5, 0.5, 0.5]], "imag": 0}');
CREATE TABLE jobs (
        token TEXT PRIMARY KEY, run INTEGER NOT NULL, batch INTEGER NOT NULL,
        positions TEXT NOT NULL, memo TEXT NOT NULL, cost_usd REAL NOT NULL, shared_cap TEXT,
        sent REAL NOT NULL, state TEXT NOT NULL, handle TEXT);
INSERT INTO "jobs" VALUES('qdca-80fab539e7864937bdd6f5a695e42b29',1,0,'[0, 1]','null',1.70000000000000017763e+00,NULL,1.79891269031810235976e+09,'submitted','job-d0d8c3e8ba6a4e16a34a79e9f09f04a3');
INSERT INTO "jobs" VALUES('qdca-e5cd71b69b9e4d13b651b07127e8e88a',2,0,'[0]','null',0.601,NULL,1.79891269032947087288e+09,'submitted','job-e14dc0dfb6154c48bc395edd0e13457f');
CREATE TABLE results (
        run INTEGER NOT NULL, batch INTEGER NOT NULL, position INTEGER NOT NULL,
        outcomes TEXT NOT NULL, counts TEXT NOT NULL, job_id TEXT NOT NULL,
        PRIMARY KEY (run, batch, position));
CREATE TABLE runs (
        id INTEGER PRIMARY KEY, backend TEXT NOT NULL, digest TEXT NOT NULL, sketch TEXT NOT NULL,
        seed TEXT NOT NULL, drawn INTEGER NOT NULL, started REAL NOT NULL,
        status TEXT NOT NULL DEFAULT 'open');
INSERT INTO "runs" VALUES(1,'acme:qpu','b92955da93d473ad31a84a0938d7cc20c6e4cbee4994060594a68fdcb2501032','[1.8297717896238568, -0.48898761411880226, -0.24082763900777093, -1.0380491828999974, 2.586988957288952, 2.344619942697449, -0.35995778031654724, -0.8840310807187381, 0.8468438609078277, -6.066338940629437]','3198844287',1,1.79891269031503605842e+09,'open');
INSERT INTO "runs" VALUES(2,'acme:qpu','d30ed731fc55ebd609b0ca9e2e58d2f31180e1578b1910e0e05dcc20875b8e34','[2.344619942697449, -0.35995778031654724, -0.8840310807187381, 0.8468438609078277, -6.066338940629437]','3741881582',1,1.79891269032625079156e+09,'open');
CREATE INDEX runs_by_digest ON runs (digest);
CREATE INDEX jobs_by_run ON jobs (run, batch);
CREATE INDEX jobs_by_cap ON jobs (shared_cap);
COMMIT;
PRAGMA user_version = 1;
