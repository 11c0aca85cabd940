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
INSERT INTO "rows" VALUES(1,'"1"','''circle.png''',1,'{"claim": "A red circle.", "premise": "A red circle on white paper.", "image": "{FOLDER}/circle.png", "label": "entailment", "id": "1", "caption_id": null, "group": null, "extra": {"label": "entailment"}, "image_name": "circle.png", "origin": "few.tsv, row 2", "problem": null}','{"id": "1", "image": "circle.png", "premise": "A red circle on white paper.", "claim": "A red circle.", "label": "entailment", "probabilities": {"entailment": 0.9901630440877927, "neutral": 0.00964045822316068, "contradiction": 0.00019649768904683214}, "evidence": {"image": {"entailment": 0.9292707547933736, "neutral": 0.06880214150431103, "contradiction": 0.0019271037023152965}, "premise": {"entailment": 0.9843470313083336, "neutral": 0.014267331763994234, "contradiction": 0.0013856369276722285}}, "extra": {"label": "entailment"}}',0);
INSERT INTO "rows" VALUES(2,'"3"','''circle.png''',1,'{"claim": "There is no dog.", "premise": "A red circle on white paper.", "image": "{FOLDER}/circle.png", "label": "entailment", "id": "3", "caption_id": null, "group": null, "extra": {"label": "entailment"}, "image_name": "circle.png", "origin": "few.tsv, row 3", "problem": null}','{"id": "3", "image": "circle.png", "premise": "A red circle on white paper.", "claim": "There is no dog.", "label": "entailment", "probabilities": {"entailment": 0.6854460179579246, "neutral": 0.0861244847915055, "contradiction": 0.22842949725056985}, "evidence": {"image": {"entailment": 0.8961217210429577, "neutral": 0.10003599662775646, "contradiction": 0.0038422823292858783}, "premise": {"entailment": 0.01848438777257137, "neutral": 0.014688221502053386, "contradiction": 0.9668273907253752}}, "extra": {"label": "entailment"}}',0);
INSERT INTO "rows" VALUES(3,'"7"','''circle.png''',1,'{"claim": "My sister likes the circle.", "premise": "A red circle on white paper.", "image": "{FOLDER}/circle.png", "label": "neutral", "id": "7", "caption_id": null, "group": null, "extra": {"label": "neutral"}, "image_name": "circle.png", "origin": "few.tsv, row 4", "problem": null}','{"id": "7", "image": "circle.png", "premise": "A red circle on white paper.", "claim": "My sister likes the circle.", "label": "neutral", "probabilities": {"entailment": 0.0055136079324441655, "neutral": 0.9691656862451197, "contradiction": 0.025320705822436076}, "evidence": {"image": {"entailment": 0.09255908028945395, "neutral": 0.8119851394027879, "contradiction": 0.09545578030775825}, "premise": {"entailment": 0.00046039963277216237, "neutral": 0.9775432947872782, "contradiction": 0.021996305579949506}}, "failed_words": ["sister"], "extra": {"label": "neutral"}}',0);
INSERT INTO "rows" VALUES(4,'"9"','''circle.png''',1,'{"claim": "A red circle. A cat sleeps on it.", "premise": "A red circle on white paper.", "image": "{FOLDER}/circle.png", "label": "contradiction", "id": "9", "caption_id": null, "group": null, "extra": {"label": "contradiction"}, "image_name": "circle.png", "origin": "few.tsv, row 5", "problem": null}','{"id": "9", "image": "circle.png", "premise": "A red circle on white paper.", "claim": "A red circle. A cat sleeps on it.", "label": "contradiction", "probabilities": {"entailment": 0.008810512945873239, "neutral": 0.14069818789821414, "contradiction": 0.8504912991559126}, "evidence": {"image": {"entailment": 0.15701334121980695, "neutral": 0.4997813334629831, "contradiction": 0.3432053253172098}, "premise": {"entailment": 0.0005762954969039536, "neutral": 0.05504544696614755, "contradiction": 0.9443782575369484}}, "failed_words": ["A cat sleeps"], "extra": {"label": "contradiction"}}',0);
CREATE TABLE signatures (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "signatures" VALUES('input','data:87166311fe5f12a0');
INSERT INTO "signatures" VALUES('judge','judge:default:balanced|image:HuggingFaceTB/SmolVLM-500M-Instruct#2|premise:cross-encoder/nli-deberta-v3-small#1|calibration:b86d83942d5eae9f|sources:image+premise');
INSERT INTO "signatures" VALUES('layout','{"id": "id", "image": "image", "label": "label", "premise": "premise", "claim": "claim"}');
INSERT INTO "signatures" VALUES('folder of photos','{FOLDER}');
CREATE INDEX by_photo ON rows (photo, turn);
CREATE INDEX waiting ON rows (turn, number) WHERE result IS NULL;
COMMIT;
PRAGMA user_version = 1;
