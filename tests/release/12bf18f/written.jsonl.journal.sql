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
INSERT INTO "rows" VALUES(1,'"1"',NULL,1,'{"claim": "", "premise": "A red circle on white paper.", "image": "{FOLDER}/circle.png", "question": null, "label": null, "id": "1", "caption_id": null, "group": null, "extra": {"label": "entailment"}, "spans": null, "image_name": "circle.png", "origin": "few.tsv, row 2", "source": null, "problem": null}','{"pairs": [{"id": "1-1", "image": "circle.png", "premise": "A red circle on white paper.", "claim": "A red circle on yellow paper.", "text": "A red circle on yellow paper.", "label": "contradiction", "probabilities": {"entailment": 0.007038390755515805, "neutral": 0.027697629271763318, "contradiction": 0.9652639799727208}, "label_source": "model-labelled", "extra": {"label": "entailment"}}]}',0);
INSERT INTO "rows" VALUES(2,'"3"',NULL,2,'{"claim": "", "premise": "A red circle on white paper.", "image": "{FOLDER}/circle.png", "question": null, "label": null, "id": "3", "caption_id": null, "group": null, "extra": {"label": "entailment"}, "spans": null, "image_name": "circle.png", "origin": "few.tsv, row 3", "source": null, "problem": null}',NULL,0);
CREATE TABLE shard_rows (
        shard INTEGER, row INTEGER, origin TEXT, result TEXT, failed INTEGER,
        PRIMARY KEY (shard, row)
    );
CREATE TABLE shards (
        shard INTEGER PRIMARY KEY, state TEXT NOT NULL, finished INTEGER NOT NULL DEFAULT 0
    );
CREATE TABLE signatures (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "signatures" VALUES('input','data:87166311fe5f12a0|limit:2');
INSERT INTO "signatures" VALUES('generator','generator:default#1|google/flan-t5-base|HuggingFaceTB/SmolVLM-500M-Instruct|seed:0|edits:3|sources:premise|verify:True|judge:default:balanced|image:HuggingFaceTB/SmolVLM-500M-Instruct#2|premise:cross-encoder/nli-deberta-v3-small#1|weights:753c175+fa28048|arithmetic:int7|calibration:b86d83942d5eae9f|sources:premise');
INSERT INTO "signatures" VALUES('request','1 of contradiction');
INSERT INTO "signatures" VALUES('unwritten','');
CREATE INDEX by_photo ON rows (photo, turn);
CREATE INDEX waiting ON rows (turn, number) WHERE result IS NULL;
COMMIT;
PRAGMA user_version = 2;
