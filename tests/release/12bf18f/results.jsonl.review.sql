BEGIN TRANSACTION;
CREATE TABLE cells (
        name TEXT, value TEXT, number INTEGER, PRIMARY KEY (name, value, number)
    ) WITHOUT ROWID;
INSERT INTO "cells" VALUES('label','contradiction',4);
INSERT INTO "cells" VALUES('label','entailment',1);
INSERT INTO "cells" VALUES('label','entailment',2);
INSERT INTO "cells" VALUES('label','neutral',3);
CREATE TABLE decisions (turn INTEGER PRIMARY KEY, key TEXT UNIQUE, action TEXT, text TEXT);
INSERT INTO "decisions" VALUES(1,'7276f15754f1b88a-1','keep',NULL);
INSERT INTO "decisions" VALUES(2,'8284606f4c0b6f05-1','drop',NULL);
INSERT INTO "decisions" VALUES(3,'fe73447b700cb4b2-1','edit','A red circle.');
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "facts" VALUES('input','data:87166311fe5f12a0');
INSERT INTO "facts" VALUES('judge','judge:default:balanced|image:HuggingFaceTB/SmolVLM-500M-Instruct#49147d|premise:MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli#006c62|claims:parts#1|trust:either|weights:753c175+6f5cf0a|arithmetic:int7|calibration:6a5cee73e19e6162|sources:image+premise');
INSERT INTO "facts" VALUES('layout','{"id": "id", "image": "image", "label": "label", "premise": "premise", "claim": "claim"}');
INSERT INTO "facts" VALUES('folder of photos','.');
INSERT INTO "facts" VALUES('results','5aaedd4f3f9fc1f3');
CREATE TABLE history (
        step INTEGER PRIMARY KEY AUTOINCREMENT, tab TEXT, key TEXT, action TEXT, text TEXT
    );
INSERT INTO "history" VALUES(1,'','7276f15754f1b88a-1',NULL,NULL);
INSERT INTO "history" VALUES(2,'','8284606f4c0b6f05-1',NULL,NULL);
INSERT INTO "history" VALUES(3,'','fe73447b700cb4b2-1',NULL,NULL);
CREATE TABLE rows (number INTEGER PRIMARY KEY, key TEXT, label TEXT, support REAL, result TEXT);
INSERT INTO "rows" VALUES(1,'7276f15754f1b88a-1','entailment',9.93384064063235761032e-01,'{"id": "1", "image": "circle.png", "premise": "A red circle on white paper.", "question": null, "claim": "A red circle.", "label": "entailment", "error": null, "support": 0.9933840640632358, "failed_words": [], "parts": [{"start": 0, "end": 12, "kind": "fact", "label": "entailment", "probabilities": {"entailment": 0.9933840640632358, "neutral": 0.00390913551076581, "contradiction": 0.0027068004259984523}, "evidence": {"image": {"entailment": 0.8675644178385105, "neutral": 0.12810815626939756, "contradiction": 0.004327425892091989}, "premise": {"entailment": 0.9510749333968935, "neutral": 0.02988469060672527, "contradiction": 0.01904037599638129}}, "passages": [[0, 28]]}], "extra": {"label": "entailment"}, "source": {"format": 1, "input": "few.tsv", "fingerprint": "87166311fe5f12a0", "row": 1}}');
INSERT INTO "rows" VALUES(2,'8284606f4c0b6f05-1','entailment',8.06489445156778561596e-01,'{"id": "3", "image": "circle.png", "premise": "A red circle on white paper.", "question": null, "claim": "There is no dog.", "label": "entailment", "error": null, "support": 0.8064894451567786, "failed_words": [], "parts": [{"start": 0, "end": 15, "kind": "fact", "label": "entailment", "probabilities": {"entailment": 0.8064894451567786, "neutral": 0.06247766126733615, "contradiction": 0.13103289357588518}, "evidence": {"image": {"entailment": 0.9149029860893229, "neutral": 0.0780159968731819, "contradiction": 0.007081017037495305}, "premise": {"entailment": 0.03165342011057436, "neutral": 0.34102136436910874, "contradiction": 0.6273252155203168}}, "conflict": true, "passages": [[0, 28]]}], "extra": {"label": "entailment"}, "source": {"format": 1, "input": "few.tsv", "fingerprint": "87166311fe5f12a0", "row": 2}}');
INSERT INTO "rows" VALUES(3,'fe73447b700cb4b2-1','neutral',0.45,'{"id": "7", "image": "circle.png", "premise": "A red circle on white paper.", "question": null, "claim": "My sister likes the circle.", "label": "neutral", "error": null, "support": 0.45, "failed_words": [], "parts": [{"start": 0, "end": 26, "kind": "comment"}], "extra": {"label": "neutral"}, "source": {"format": 1, "input": "few.tsv", "fingerprint": "87166311fe5f12a0", "row": 3}}');
INSERT INTO "rows" VALUES(4,'78787ccc35818d1c-1','contradiction',7.09484881521048604824e-02,'{"id": "9", "image": "circle.png", "premise": "A red circle on white paper.", "question": null, "claim": "A red circle. A cat sleeps on it.", "label": "contradiction", "error": null, "support": 0.07094848815210486, "failed_words": ["A cat sleeps"], "parts": [{"start": 0, "end": 12, "kind": "fact", "label": "entailment", "probabilities": {"entailment": 0.9934266965831535, "neutral": 0.0038839453790721137, "contradiction": 0.0026893580377743364}, "evidence": {"image": {"entailment": 0.868416443415525, "neutral": 0.1272839712280043, "contradiction": 0.004299585356470666}, "premise": {"entailment": 0.9510749333968935, "neutral": 0.02988469060672527, "contradiction": 0.01904037599638129}}, "passages": [[0, 28]]}, {"start": 14, "end": 32, "kind": "fact", "label": "contradiction", "probabilities": {"entailment": 0.051250165108003905, "neutral": 0.13010959581193138, "contradiction": 0.8186402390800647}, "evidence": {"image": {"entailment": 0.04970123536535354, "neutral": 0.13233569996211858, "contradiction": 0.817963064672528}, "premise": {"entailment": 0.012953067337386001, "neutral": 0.9720275259926795, "contradiction": 0.015019406669934496}}, "failed": [[14, 26]], "passages": [[0, 28]]}], "extra": {"label": "contradiction"}, "source": {"format": 1, "input": "few.tsv", "fingerprint": "87166311fe5f12a0", "row": 4}}');
CREATE TABLE words (number INTEGER PRIMARY KEY, words TEXT);
INSERT INTO "words" VALUES(1,'1
circle.png
a red circle.
');
INSERT INTO "words" VALUES(2,'3
circle.png
there is no dog.
');
INSERT INTO "words" VALUES(3,'7
circle.png
my sister likes the circle.
');
INSERT INTO "words" VALUES(4,'9
circle.png
a red circle. a cat sleeps on it.
');
CREATE INDEX by_support ON rows (support, number, label, key);
CREATE INDEX by_key ON rows (key, support);
CREATE INDEX by_tab ON history (tab, step)
    ;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('history',3);
COMMIT;
PRAGMA user_version = 2;
