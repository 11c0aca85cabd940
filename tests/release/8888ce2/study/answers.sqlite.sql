BEGIN TRANSACTION;
CREATE TABLE answers (
        participant INTEGER, position INTEGER, answer TEXT, time TEXT DEFAULT CURRENT_TIMESTAMP,
        PRIMARY KEY (participant, position)
    );
INSERT INTO "answers" VALUES(1,0,'Paraphrase','2026-12-28 08:01:08');
INSERT INTO "answers" VALUES(1,1,'Generalisation','2026-12-28 08:01:08');
INSERT INTO "answers" VALUES(1,2,'Entity','2026-12-28 08:01:08');
INSERT INTO "answers" VALUES(2,0,'Paraphrase','2026-12-28 08:01:08');
INSERT INTO "answers" VALUES(2,1,'Generalisation','2026-12-28 08:01:08');
CREATE TABLE participants (
        number INTEGER PRIMARY KEY, token TEXT UNIQUE, platform_id TEXT UNIQUE,
        grouped INTEGER, code TEXT, consented TEXT DEFAULT CURRENT_TIMESTAMP
    );
INSERT INTO "participants" VALUES(1,'uaXNH-yqXhZYpTyeWErnpbsT','simulated-1',0,'50172BD3','2026-12-28 08:01:08');
INSERT INTO "participants" VALUES(2,'9OdOsgdNQokFuWUb5J-jniPT','simulated-2',1,'2383A86D','2026-12-28 08:01:08');
COMMIT;
PRAGMA user_version = 1;
