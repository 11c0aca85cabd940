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
INSERT INTO "rows" VALUES(1,'"1"','''circle.png''',1,'{"claim": "A red circle.", "premise": "A red circle on white paper.", "image": "{FOLDER}/circle.png", "question": null, "label": "entailment", "id": "1", "caption_id": null, "group": null, "extra": {"label": "entailment"}, "spans": null, "image_name": "circle.png", "origin": "few.tsv, row 2", "source": {"format": 1, "input": "few.tsv", "fingerprint": "87166311fe5f12a0", "row": 1}, "problem": null}','{"id": "1", "image": "circle.png", "premise": "A red circle on white paper.", "claim": "A red circle.", "label": "entailment", "probabilities": {"entailment": 0.9996719099716058, "neutral": 0.00014781170483415604, "contradiction": 0.0001802783235600754}, "evidence": {"image": {"entailment": 0.9625249639202604, "neutral": 0.03731602921735341, "contradiction": 0.00015900686238630684}, "premise": {"entailment": 0.9912866890508618, "neutral": 0.003942263445182282, "contradiction": 0.004771047503955878}}, "parts": [{"start": 0, "end": 12, "kind": "fact", "label": "entailment", "probabilities": {"entailment": 0.9996719099716058, "neutral": 0.00014781170483415604, "contradiction": 0.0001802783235600754}, "evidence": {"image": {"entailment": 0.9625249639202604, "neutral": 0.03731602921735341, "contradiction": 0.00015900686238630684}, "premise": {"entailment": 0.9912866890508618, "neutral": 0.003942263445182282, "contradiction": 0.004771047503955878}}, "passages": [[0, 28]]}], "extra": {"label": "entailment"}, "source": {"format": 1, "input": "few.tsv", "fingerprint": "87166311fe5f12a0", "row": 1}}',0);
INSERT INTO "rows" VALUES(2,'"3"','''circle.png''',1,'{"claim": "There is no dog.", "premise": "A red circle on white paper.", "image": "{FOLDER}/circle.png", "question": null, "label": "entailment", "id": "3", "caption_id": null, "group": null, "extra": {"label": "entailment"}, "spans": null, "image_name": "circle.png", "origin": "few.tsv, row 3", "source": {"format": 1, "input": "few.tsv", "fingerprint": "87166311fe5f12a0", "row": 2}, "problem": null}',NULL,0);
INSERT INTO "rows" VALUES(3,'"7"','''circle.png''',1,'{"claim": "My sister likes the circle.", "premise": "A red circle on white paper.", "image": "{FOLDER}/circle.png", "question": null, "label": "neutral", "id": "7", "caption_id": null, "group": null, "extra": {"label": "neutral"}, "spans": null, "image_name": "circle.png", "origin": "few.tsv, row 4", "source": {"format": 1, "input": "few.tsv", "fingerprint": "87166311fe5f12a0", "row": 3}, "problem": null}',NULL,0);
INSERT INTO "rows" VALUES(4,'"9"','''circle.png''',1,'{"claim": "A red circle. A cat sleeps on it.", "premise": "A red circle on white paper.", "image": "{FOLDER}/circle.png", "question": null, "label": "contradiction", "id": "9", "caption_id": null, "group": null, "extra": {"label": "contradiction"}, "spans": null, "image_name": "circle.png", "origin": "few.tsv, row 5", "source": {"format": 1, "input": "few.tsv", "fingerprint": "87166311fe5f12a0", "row": 4}, "problem": null}',NULL,0);
CREATE TABLE shard_rows (
        shard INTEGER, row INTEGER, origin TEXT, result TEXT, failed INTEGER,
        PRIMARY KEY (shard, row)
    );
CREATE TABLE shards (
        shard INTEGER PRIMARY KEY, state TEXT NOT NULL, finished INTEGER NOT NULL DEFAULT 0
    );
CREATE TABLE signatures (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "signatures" VALUES('input','data:87166311fe5f12a0');
INSERT INTO "signatures" VALUES('judge','judge:default:balanced|image:HuggingFaceTB/SmolVLM-500M-Instruct#49147d|premise:MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli#006c62|claims:parts#1|trust:either|weights:753c175+6f5cf0a|arithmetic:int7|calibration:ebc3989d94c53e4e|sources:image+premise');
INSERT INTO "signatures" VALUES('layout','{"id": "id", "image": "image", "label": "label", "premise": "premise", "claim": "claim"}');
INSERT INTO "signatures" VALUES('folder of photos','.');
INSERT INTO "signatures" VALUES('unwritten','');
CREATE INDEX by_photo ON rows (photo, turn);
CREATE INDEX waiting ON rows (turn, number) WHERE result IS NULL;
COMMIT;
PRAGMA user_version = 2;
