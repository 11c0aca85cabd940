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
INSERT INTO "rows" VALUES(1,'"1"','''circle.png''',1,'{"claim": "A red circle.", "premise": "A red circle on white paper.", "image": "{FOLDER}/circle.png", "label": "entailment", "id": "1", "caption_id": null, "group": null, "extra": {"label": "entailment"}, "image_name": "circle.png", "origin": "few.tsv, row 2", "problem": null}','{"id": "1", "image": "circle.png", "premise": "A red circle on white paper.", "claim": "A red circle.", "label": "entailment", "probabilities": {"entailment": 0.9901630440877927, "neutral": 0.00964045822316068, "contradiction": 0.00019649768904683214}, "evidence": {"image": {"entailment": 0.9292707547933736, "neutral": 0.06880214150431103, "contradiction": 0.0019271037023152965}, "premise": {"entailment": 0.9843470313083336, "neutral": 0.014267331763994234, "contradiction": 0.0013856369276722285}}, "sentences": [{"claim": "A red circle.", "label": "entailment", "probabilities": {"entailment": 0.9901630440877927, "neutral": 0.00964045822316068, "contradiction": 0.00019649768904683214}, "evidence": {"image": {"entailment": 0.9292707547933736, "neutral": 0.06880214150431103, "contradiction": 0.0019271037023152965}, "premise": {"entailment": 0.9843470313083336, "neutral": 0.014267331763994234, "contradiction": 0.0013856369276722285}}}], "extra": {"label": "entailment"}}',0);
INSERT INTO "rows" VALUES(2,'"3"','''circle.png''',1,'{"claim": "There is no dog.", "premise": "A red circle on white paper.", "image": "{FOLDER}/circle.png", "label": "entailment", "id": "3", "caption_id": null, "group": null, "extra": {"label": "entailment"}, "image_name": "circle.png", "origin": "few.tsv, row 3", "problem": null}',NULL,0);
INSERT INTO "rows" VALUES(3,'"7"','''circle.png''',1,'{"claim": "My sister likes the circle.", "premise": "A red circle on white paper.", "image": "{FOLDER}/circle.png", "label": "neutral", "id": "7", "caption_id": null, "group": null, "extra": {"label": "neutral"}, "image_name": "circle.png", "origin": "few.tsv, row 4", "problem": null}',NULL,0);
INSERT INTO "rows" VALUES(4,'"9"','''circle.png''',1,'{"claim": "A red circle. A cat sleeps on it.", "premise": "A red circle on white paper.", "image": "{FOLDER}/circle.png", "label": "contradiction", "id": "9", "caption_id": null, "group": null, "extra": {"label": "contradiction"}, "image_name": "circle.png", "origin": "few.tsv, row 5", "problem": null}',NULL,0);
CREATE TABLE signatures (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "signatures" VALUES('input','data:87166311fe5f12a0');
INSERT INTO "signatures" VALUES('judge','judge:default:balanced|image:HuggingFaceTB/SmolVLM-500M-Instruct#2|premise:cross-encoder/nli-deberta-v3-small#1|calibration:b86d83942d5eae9f|sources:image+premise|sentences');
INSERT INTO "signatures" VALUES('layout','{"id": "id", "image": "image", "label": "label", "premise": "premise", "claim": "claim"}');
INSERT INTO "signatures" VALUES('folder of photos','{FOLDER}');
CREATE INDEX by_photo ON rows (photo, turn);
CREATE INDEX waiting ON rows (turn, number) WHERE result IS NULL;
COMMIT;
PRAGMA user_version = 1;
