BEGIN TRANSACTION;
CREATE TABLE embedded (photo TEXT PRIMARY KEY, content BLOB NOT NULL);
INSERT INTO "embedded" VALUES('be9d731cfb6312ac178b0503f2c96444fe6ebedcfe7341ef7c98dc7e7fd5a50d',X'89504E470D0A1A0A0000000D49484452000000600000006008020000006DFAE06F000001B449444154789CEDDBC14EC3400C06E116F1FEAF1C0E7BA9A8A2115AFF5E53CD9C4B623E9CA080F2BCAEEB61F77D9D1E607A024102410241024102410241024102410241024102410241024102410241024102410241DFA707783C9E4FF8C0D1BF9A1F024294BB0FB763B503FD89E6EECB1B991A813669DE0FD5C2D4025448F37ED83053FEB75848A7EBF861A0B44EFE2CB14BAC87E6D7E902975B66839A7592E70D009DD2C99CDD470DA81AE8ECFA046628059AA0B3AA9BA40E688ECEAA681EEF415011D0B4F559554CE50641154033D767B53D9B1B046D034D5E9FD5DE846E1024102410B40734FF06B4DA98D30D82048204820482048204820482048204820482F680FECB1BD31B73BA4190409040D036D0FCDBD0DE846E105401347989B6677383A022A0994B5431951B04D5014D5BA2A2794A37688E51DD24D597D804A3D219BC074101A0B34B547DF6CC069D320A9C37F62AC29AB5ED7FD3B11F49F81ED4B34AC9B3E46FD269A3F0F15B5EA80B5D6E9FF3C6E1AA90E933DF595D6D327DFE5BCFABD7EFD3F7E6A1094F27F7F9A80109040904090409040904090409040904090409040904090409040904090409040904FD0087CA51D3DD26F52B0000000049454E44AE426082');
CREATE TABLE rows (
        number INTEGER PRIMARY KEY,
        id TEXT,
        photo TEXT,
        turn INTEGER NOT NULL,  -- The number of the first row that has the same photo.
        example TEXT NOT NULL,
        result TEXT,
        failed INTEGER NOT NULL DEFAULT 0
    );
INSERT INTO "rows" VALUES(1,'null','be9d731cfb6312ac178b0503f2c96444fe6ebedcfe7341ef7c98dc7e7fd5a50d',1,'{"claim": "It is red.", "premise": null, "image": null, "question": null, "label": null, "id": null, "caption_id": null, "group": null, "extra": {}, "spans": null, "image_name": null, "origin": "held.parquet, row 1", "source": {"format": 1, "input": "held.parquet", "fingerprint": "a98d84ffde6b6e1f", "row": 1}, "problem": null}','{"id": null, "image": null, "premise": null, "claim": "It is red.", "label": "entailment", "probabilities": {"entailment": 0.8, "neutral": 0.1, "contradiction": 0.1}, "source": {"format": 1, "input": "held.parquet", "fingerprint": "a98d84ffde6b6e1f", "row": 1}}',0);
INSERT INTO "rows" VALUES(2,'null','be9d731cfb6312ac178b0503f2c96444fe6ebedcfe7341ef7c98dc7e7fd5a50d',1,'{"claim": "Is it red?", "premise": null, "image": null, "question": null, "label": null, "id": null, "caption_id": null, "group": null, "extra": {}, "spans": null, "image_name": null, "origin": "held.parquet, row 2", "source": {"format": 1, "input": "held.parquet", "fingerprint": "a98d84ffde6b6e1f", "row": 2}, "problem": null}','{"id": null, "image": null, "premise": null, "claim": "Is it red?", "error": "it is a question", "source": {"format": 1, "input": "held.parquet", "fingerprint": "a98d84ffde6b6e1f", "row": 2}}',1);
INSERT INTO "rows" VALUES(3,'null','be9d731cfb6312ac178b0503f2c96444fe6ebedcfe7341ef7c98dc7e7fd5a50d',1,'{"claim": "It is blue.", "premise": null, "image": null, "question": null, "label": null, "id": null, "caption_id": null, "group": null, "extra": {}, "spans": null, "image_name": null, "origin": "held.parquet, row 3", "source": {"format": 1, "input": "held.parquet", "fingerprint": "a98d84ffde6b6e1f", "row": 3}, "problem": null}','{"id": null, "image": null, "premise": null, "claim": "It is blue.", "label": "contradiction", "probabilities": {"entailment": 0.1, "neutral": 0.1, "contradiction": 0.8}, "source": {"format": 1, "input": "held.parquet", "fingerprint": "a98d84ffde6b6e1f", "row": 3}}',0);
CREATE TABLE shard_rows (
        shard INTEGER, row INTEGER, origin TEXT, result TEXT, failed INTEGER,
        PRIMARY KEY (shard, row)
    );
CREATE TABLE shards (
        shard INTEGER PRIMARY KEY, state TEXT NOT NULL, finished INTEGER NOT NULL DEFAULT 0
    );
CREATE TABLE signatures (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "signatures" VALUES('input','data:a98d84ffde6b6e1f');
INSERT INTO "signatures" VALUES('judge','colours|sources:image+premise');
INSERT INTO "signatures" VALUES('layout','{"image": "image", "caption": "claim"}');
INSERT INTO "signatures" VALUES('folder of photos','.');
CREATE INDEX by_photo ON rows (photo, turn);
CREATE INDEX waiting ON rows (turn, number) WHERE result IS NULL;
COMMIT;
PRAGMA user_version = 2;
