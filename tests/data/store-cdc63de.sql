PRAGMA application_id = 1416983150;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE frames (
    turn TEXT NOT NULL,
    seq INTEGER NOT NULL,
    kind TEXT NOT NULL,
    text BLOB NOT NULL,
    keep INTEGER NOT NULL,
    status TEXT,
    reason TEXT,
    PRIMARY KEY (turn, seq)
) WITHOUT ROWID;
INSERT INTO "frames" VALUES('018cc251f50a15094791def08579511f',1,'status',X'',0,'running',NULL);
INSERT INTO "frames" VALUES('018cc251f50a15094791def08579511f',2,'text',X'48616C66',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc251f50a15094791def08579511f',3,'status',X'',0,'recovering',NULL);
INSERT INTO "frames" VALUES('018cc251f50a15094791def08579511f',4,'status',X'',0,'running',NULL);
INSERT INTO "frames" VALUES('018cc251f50a15094791def08579511f',5,'reset',X'',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc251f50a15094791def08579511f',6,'text',X'48616C6620616E642068616C66',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc251f50a15094791def08579511f',7,'end',X'',0,'completed',NULL);
INSERT INTO "frames" VALUES('018cc251f5244e5873cf22ed26aacedf',1,'status',X'',0,'running',NULL);
INSERT INTO "frames" VALUES('018cc251f5244e5873cf22ed26aacedf',2,'text',X'48616C66',0,NULL,NULL);
CREATE TABLE hooks (name TEXT PRIMARY KEY);
CREATE TABLE journal (
    turn TEXT NOT NULL,
    step INTEGER NOT NULL,
    at_ms INTEGER NOT NULL,
    event TEXT NOT NULL,
    transitions TEXT NOT NULL,
    setup TEXT NOT NULL,
    note TEXT,
    PRIMARY KEY (turn, step)
) WITHOUT ROWID;
INSERT INTO "journal" VALUES('018cc251f50a15094791def08579511f',1,1704067200266,'{"name":"wake"}','start','c55d818f9b3e',NULL);
INSERT INTO "journal" VALUES('018cc251f50a15094791def08579511f',2,1704067200276,'{"name":"open","lease":1}','open_stream','c55d818f9b3e',NULL);
INSERT INTO "journal" VALUES('018cc251f50a15094791def08579511f',3,1704067200276,'{"name":"chunk","lease":1,"text":"Half"}','add_text','c55d818f9b3e',NULL);
INSERT INTO "journal" VALUES('018cc251f50a15094791def08579511f',4,1704067200276,'{"name":"transient_error","lease":1}','plan_retry interrupt','c55d818f9b3e','{"error":"Transient: overloaded"}');
INSERT INTO "journal" VALUES('018cc251f50a15094791def08579511f',5,1704067200276,'{"name":"allow","lease":1,"delay_ms":1}','schedule back_off','c55d818f9b3e',NULL);
INSERT INTO "journal" VALUES('018cc251f50a15094791def08579511f',6,1704067200282,'{"name":"wake"}','attempt resume_retry','c55d818f9b3e',NULL);
INSERT INTO "journal" VALUES('018cc251f50a15094791def08579511f',7,1704067200287,'{"name":"open","lease":2}','open_stream','c55d818f9b3e',NULL);
INSERT INTO "journal" VALUES('018cc251f50a15094791def08579511f',8,1704067200287,'{"name":"chunk","lease":2,"text":"Half and half"}','replace_text','c55d818f9b3e',NULL);
INSERT INTO "journal" VALUES('018cc251f50a15094791def08579511f',9,1704067200287,'{"name":"finish","lease":2}','resolve complete','c55d818f9b3e',NULL);
INSERT INTO "journal" VALUES('018cc251f50a15094791def08579511f',10,1704067200287,'{"name":"outcome_delivered"}','deliver_outcome','c55d818f9b3e',NULL);
INSERT INTO "journal" VALUES('018cc251f5244e5873cf22ed26aacedf',1,1704067200292,'{"name":"wake"}','start','c55d818f9b3e',NULL);
INSERT INTO "journal" VALUES('018cc251f5244e5873cf22ed26aacedf',2,1704067200295,'{"name":"open","lease":1}','open_stream','c55d818f9b3e',NULL);
INSERT INTO "journal" VALUES('018cc251f5244e5873cf22ed26aacedf',3,1704067200295,'{"name":"chunk","lease":1,"text":"Half"}','add_text','c55d818f9b3e',NULL);
CREATE TABLE messages (turn TEXT PRIMARY KEY, text BLOB NOT NULL, context TEXT NOT NULL);
INSERT INTO "messages" VALUES('018cc251f50a15094791def08579511f',X'4869','null');
INSERT INTO "messages" VALUES('018cc251f5244e5873cf22ed26aacedf',X'4869','null');
CREATE TABLE setups (
    id TEXT PRIMARY KEY,
    design TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    policy TEXT NOT NULL
);
INSERT INTO "setups" VALUES('c55d818f9b3e','default','d0e5c0a213e8','{"max_attempts":10,"max_recoveries":50,"no_progress_timeout_ms":300000,"max_recovery_work":1000,"max_oom_retries":3,"debounce_ms":0,"stall_timeout_ms":120000,"retry_delay_ms":1,"lease_ms":15000,"max_steps":25,"continue_partial":false}');
CREATE TABLE turns (
    id TEXT PRIMARY KEY,
    conversation BLOB NOT NULL,
    position INTEGER NOT NULL,
    key BLOB,
    record TEXT NOT NULL,
    running INTEGER NOT NULL,
    ended_at_ms INTEGER,
    lane TEXT,
    due_at_ms INTEGER NOT NULL,
    owner TEXT,
    last_write INTEGER NOT NULL,
    blocked INTEGER NOT NULL,
    followed INTEGER NOT NULL,
    replaced INTEGER NOT NULL,
    pruned INTEGER NOT NULL,
    steps INTEGER NOT NULL,
    last_seq INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    cause TEXT NOT NULL,
    retry_after_ms INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    reply BLOB,
    transcript TEXT
);
INSERT INTO "turns" VALUES('018cc251f50a15094791def08579511f',X'656E646564',1,NULL,'{"version":1,"state":"completed","incident":"completed","reason":"","superseded_by":"","accepted_at_ms":1704067200266,"leased":false,"lease":2,"duty":"none","due_at_ms":0,"kind":"retry","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":1,"recoveries":1,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":1,"first_seen_at_ms":1704067200276,"last_attempt_at_ms":1704067200276}',0,1704067200287,NULL,1704067200266,NULL,1,0,0,0,0,10,7,2564411531,'transient_error',0,0,0,X'48616C6620616E642068616C66',NULL);
INSERT INTO "turns" VALUES('018cc251f5244e5873cf22ed26aacedf',X'756E66696E6973686564',1,NULL,'{"version":1,"state":"streaming","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067200292,"leased":true,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":1704067200292,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',1,NULL,NULL,1704067200292,'6bff413a2c21406a',1,0,0,0,0,3,2,109546190,'',0,0,0,NULL,NULL);
CREATE TABLE workers (id TEXT PRIMARY KEY, expires_at_ms INTEGER NOT NULL);
INSERT INTO "workers" VALUES('6bff413a2c21406a',1704067215266);
CREATE UNIQUE INDEX turns_in_order ON turns (conversation, position);
CREATE UNIQUE INDEX one_turn_for_a_key ON turns (conversation, key) WHERE key IS NOT NULL;
CREATE UNIQUE INDEX one_running_turn ON turns (conversation) WHERE running;
CREATE INDEX unended_turns ON turns (conversation, position) WHERE ended_at_ms IS NULL;
CREATE INDEX due_turns ON turns (lane, due_at_ms) WHERE lane IS NOT NULL;
CREATE INDEX owned_turns ON turns (owner) WHERE owner IS NOT NULL;
CREATE INDEX prunable_turns ON turns (ended_at_ms) WHERE ended_at_ms IS NOT NULL AND NOT pruned;
COMMIT;
