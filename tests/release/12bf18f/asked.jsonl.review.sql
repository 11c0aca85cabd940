BEGIN TRANSACTION;
CREATE TABLE cells (
        name TEXT, value TEXT, number INTEGER, PRIMARY KEY (name, value, number)
    ) WITHOUT ROWID;
INSERT INTO "cells" VALUES('question','Is there a circle?',1);
INSERT INTO "cells" VALUES('question','Is there a dog?',2);
INSERT INTO "cells" VALUES('question','Is there a horse?',4);
INSERT INTO "cells" VALUES('question','Is there a square?',3);
CREATE TABLE decisions (turn INTEGER PRIMARY KEY, key TEXT UNIQUE, action TEXT, text TEXT);
INSERT INTO "decisions" VALUES(1,'40fa2228b3e51748-1','keep',NULL);
INSERT INTO "decisions" VALUES(2,'40fa2228b3e51748-2','drop',NULL);
INSERT INTO "decisions" VALUES(3,'9f1256cc2e348653-1','edit','A red circle.');
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "facts" VALUES('input','data:1a75af8202697b06');
INSERT INTO "facts" VALUES('judge','judge:default:balanced|image:HuggingFaceTB/SmolVLM-500M-Instruct#49147d|premise:MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli#006c62|claims:parts#1|trust:either|weights:753c175+6f5cf0a|arithmetic:int7|calibration:6a5cee73e19e6162|sources:image+premise');
INSERT INTO "facts" VALUES('layout','{"image": "image", "question": null, "answer": "claim"}');
INSERT INTO "facts" VALUES('folder of photos','.');
INSERT INTO "facts" VALUES('results','1a6cd4dbdb03eac6');
CREATE TABLE history (
        step INTEGER PRIMARY KEY AUTOINCREMENT, tab TEXT, key TEXT, action TEXT, text TEXT
    );
INSERT INTO "history" VALUES(1,'','40fa2228b3e51748-1',NULL,NULL);
INSERT INTO "history" VALUES(2,'','40fa2228b3e51748-2',NULL,NULL);
INSERT INTO "history" VALUES(3,'','9f1256cc2e348653-1',NULL,NULL);
CREATE TABLE rows (number INTEGER PRIMARY KEY, key TEXT, label TEXT, support REAL, result TEXT);
INSERT INTO "rows" VALUES(1,'40fa2228b3e51748-1','entailment',8.21099847824263928686e-01,'{"id": null, "image": "circle.png", "premise": null, "question": "Is there a circle?", "claim": "Yes", "label": "entailment", "error": null, "support": 0.8210998478242639, "failed_words": [], "parts": [{"start": 0, "end": 3, "kind": "fact", "label": "entailment", "probabilities": {"entailment": 0.8210998478242639, "neutral": 0.1703454557663527, "contradiction": 0.008554696409383208}, "evidence": {"image": {"entailment": 0.8210998478242639, "neutral": 0.1703454557663527, "contradiction": 0.008554696409383208}}}], "extra": {"question": "Is there a circle?"}, "source": {"format": 1, "input": "questions.csv", "fingerprint": "1a75af8202697b06", "row": 1}}');
INSERT INTO "rows" VALUES(2,'40fa2228b3e51748-2','contradiction',7.08101703749530481807e-03,'{"id": null, "image": "circle.png", "premise": null, "question": "Is there a dog?", "claim": "Yes", "label": "contradiction", "error": null, "support": 0.007081017037495305, "failed_words": ["Yes"], "parts": [{"start": 0, "end": 3, "kind": "fact", "label": "contradiction", "probabilities": {"entailment": 0.007081017037495305, "neutral": 0.0780159968731819, "contradiction": 0.9149029860893229}, "evidence": {"image": {"entailment": 0.007081017037495305, "neutral": 0.0780159968731819, "contradiction": 0.9149029860893229}}, "failed": [[0, 3]]}], "extra": {"question": "Is there a dog?"}, "source": {"format": 1, "input": "questions.csv", "fingerprint": "1a75af8202697b06", "row": 2}}');
INSERT INTO "rows" VALUES(3,'9f1256cc2e348653-1','entailment',8.39716834261087674562e-01,'{"id": null, "image": "square.png", "premise": null, "question": "Is there a square?", "claim": "Yes", "label": "entailment", "error": null, "support": 0.8397168342610877, "failed_words": [], "parts": [{"start": 0, "end": 3, "kind": "fact", "label": "entailment", "probabilities": {"entailment": 0.8397168342610877, "neutral": 0.15329894473559044, "contradiction": 0.006984221003321845}, "evidence": {"image": {"entailment": 0.8397168342610877, "neutral": 0.15329894473559044, "contradiction": 0.006984221003321845}}}], "extra": {"question": "Is there a square?"}, "source": {"format": 1, "input": "questions.csv", "fingerprint": "1a75af8202697b06", "row": 3}}');
INSERT INTO "rows" VALUES(4,'9f1256cc2e348653-2','contradiction',2.40347704346493542745e-03,'{"id": null, "image": "square.png", "premise": null, "question": "Is there a horse?", "claim": "Yes", "label": "contradiction", "error": null, "support": 0.0024034770434649354, "failed_words": ["Yes"], "parts": [{"start": 0, "end": 3, "kind": "fact", "label": "contradiction", "probabilities": {"entailment": 0.0024034770434649354, "neutral": 0.04224636169181579, "contradiction": 0.9553501612647193}, "evidence": {"image": {"entailment": 0.0024034770434649354, "neutral": 0.04224636169181579, "contradiction": 0.9553501612647193}}, "failed": [[0, 3]]}], "extra": {"question": "Is there a horse?"}, "source": {"format": 1, "input": "questions.csv", "fingerprint": "1a75af8202697b06", "row": 4}}');
CREATE TABLE words (number INTEGER PRIMARY KEY, words TEXT);
INSERT INTO "words" VALUES(1,'
circle.png
yes
is there a circle?');
INSERT INTO "words" VALUES(2,'
circle.png
yes
is there a dog?');
INSERT INTO "words" VALUES(3,'
square.png
yes
is there a square?');
INSERT INTO "words" VALUES(4,'
square.png
yes
is there a horse?');
CREATE INDEX by_support ON rows (support, number, label, key);
CREATE INDEX by_key ON rows (key, support);
CREATE INDEX by_tab ON history (tab, step)
    ;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('history',3);
COMMIT;
PRAGMA user_version = 2;
