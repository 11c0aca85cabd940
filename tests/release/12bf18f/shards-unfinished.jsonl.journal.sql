BEGIN TRANSACTION;
CREATE TABLE embedded (photo TEXT PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE rows (
        number INTEGER PRIMARY KEY,
        id TEXT,
        photo TEXT,
        turn INTEGER NOT NULL,  -- The number of the first row that has the same photo.
        example TEXT NOT NULL,
        result TEXT,
        failed INTEGER NOT NULL DEFAULT 0
    );
CREATE TABLE shard_rows (
        shard INTEGER, row INTEGER, origin TEXT, result TEXT, failed INTEGER,
        PRIMARY KEY (shard, row)
    );
INSERT INTO "shard_rows" VALUES(0,1,'"shards/0.tar, row 1"','{"id": null, "image": "00.png", "premise": null, "claim": "It is red.", "label": "entailment", "probabilities": {"entailment": 0.8, "neutral": 0.1, "contradiction": 0.1}, "extra": {"key": "00"}, "source": {"format": 1, "input": "shards", "shard": "0.tar", "fingerprint": "56e61f0e11394716", "row": 1}}',0);
INSERT INTO "shard_rows" VALUES(0,2,'"shards/0.tar, row 2"','{"id": null, "image": "01.png", "premise": null, "claim": "Is it red?", "error": "it is a question", "extra": {"key": "01"}, "source": {"format": 1, "input": "shards", "shard": "0.tar", "fingerprint": "56e61f0e11394716", "row": 2}}',1);
INSERT INTO "shard_rows" VALUES(0,3,'"shards/0.tar, row 3"','{"id": null, "image": "02.png", "premise": null, "claim": "It is blue.", "label": "contradiction", "probabilities": {"entailment": 0.1, "neutral": 0.1, "contradiction": 0.8}, "extra": {"key": "02"}, "source": {"format": 1, "input": "shards", "shard": "0.tar", "fingerprint": "56e61f0e11394716", "row": 3}}',0);
INSERT INTO "shard_rows" VALUES(1,1,'"shards/1.tar, row 1"','{"id": null, "image": "10.png", "premise": null, "claim": "It is red.", "label": "entailment", "probabilities": {"entailment": 0.8, "neutral": 0.1, "contradiction": 0.1}, "extra": {"key": "10"}, "source": {"format": 1, "input": "shards", "shard": "1.tar", "fingerprint": "5b8df1a6cb6c7e65", "row": 1}}',0);
CREATE TABLE shards (
        shard INTEGER PRIMARY KEY, state TEXT NOT NULL, finished INTEGER NOT NULL DEFAULT 0
    );
INSERT INTO "shards" VALUES(0,'[10240, 1000000000]',1);
INSERT INTO "shards" VALUES(1,'[10240, 1000000000]',0);
CREATE TABLE signatures (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "signatures" VALUES('input','shards:f6e3e07447091704');
INSERT INTO "signatures" VALUES('judge','colours|sources:image+premise');
INSERT INTO "signatures" VALUES('layout','');
INSERT INTO "signatures" VALUES('folder of photos','shards');
INSERT INTO "signatures" VALUES('unwritten','');
CREATE INDEX by_photo ON rows (photo, turn);
CREATE INDEX waiting ON rows (turn, number) WHERE result IS NULL;
COMMIT;
PRAGMA user_version = 2;
