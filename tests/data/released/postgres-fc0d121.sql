CREATE TABLE turns (
    id text NOT NULL COLLATE pg_catalog."C",
    conversation bytea NOT NULL,
    "position" bigint NOT NULL,
    key bytea,
    record text NOT NULL,
    running boolean NOT NULL,
    ended_at_ms bigint,
    lane text COLLATE pg_catalog."C",
    due_at_ms bigint NOT NULL,
    owner text COLLATE pg_catalog."C",
    last_write bigint NOT NULL,
    blocked boolean NOT NULL,
    followed boolean NOT NULL,
    replaced boolean NOT NULL,
    pruned boolean NOT NULL,
    steps bigint NOT NULL,
    last_seq bigint NOT NULL,
    checksum bigint NOT NULL,
    cause text NOT NULL,
    retry_after_ms bigint NOT NULL,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    reply bytea,
    transcript text,
    state text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL COLLATE pg_catalog."C",
    reason text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    started boolean DEFAULT false NOT NULL,
    owes_outcome boolean DEFAULT false NOT NULL,
    in_doubt boolean DEFAULT false NOT NULL,
    message_size bigint DEFAULT 0 NOT NULL,
    file_bytes bigint DEFAULT 0 NOT NULL,
    server bigint NOT NULL,
    deleted boolean DEFAULT false NOT NULL
)
WITH (fillfactor='50', autovacuum_vacuum_scale_factor='0.02');
CREATE FUNCTION lock_key(conversation bytea) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN hashtextextended(encode(conversation, 'hex'::text), (('turns'::regclass)::oid)::bigint);
CREATE FUNCTION note_latest() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN
    IF EXISTS (TABLE added) THEN
        EXECUTE format('
            INSERT INTO %I.latest_turns AS known
            SELECT DISTINCT ON (conversation) conversation, position, id FROM added
            ORDER BY conversation, position DESC
            ON CONFLICT (conversation) DO UPDATE SET position = excluded.position, id = excluded.id
            WHERE known.position < excluded.position', TG_TABLE_SCHEMA);
    END IF;
    RETURN NULL;
END $$;
CREATE TABLE cut_tools (
    worker text NOT NULL COLLATE pg_catalog."C",
    turn text NOT NULL COLLATE pg_catalog."C",
    conversation bytea NOT NULL
);
CREATE TABLE extras (
    turn text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    conversation bytea NOT NULL,
    "position" bigint NOT NULL,
    value text NOT NULL
);
CREATE TABLE frames (
    turn text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    kind text NOT NULL,
    text bytea NOT NULL,
    keep bigint NOT NULL,
    status text,
    reason text
);
CREATE TABLE hooks (
    name text NOT NULL
);
CREATE TABLE journal (
    turn text NOT NULL COLLATE pg_catalog."C",
    step bigint NOT NULL,
    at_ms bigint NOT NULL,
    event text NOT NULL,
    transitions text NOT NULL,
    setup text NOT NULL,
    note text
);
CREATE TABLE latest_turns (
    conversation bytea NOT NULL,
    "position" bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE messages (
    turn text NOT NULL COLLATE pg_catalog."C",
    text bytea NOT NULL,
    context text NOT NULL
);
CREATE TABLE places (
    place text NOT NULL COLLATE pg_catalog."C",
    turn text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE setups (
    id text NOT NULL,
    design text NOT NULL,
    fingerprint text NOT NULL,
    policy text NOT NULL
);
CREATE TABLE tombstones (
    conversation bytea NOT NULL,
    key bytea NOT NULL,
    expires_at_ms bigint NOT NULL
);
CREATE TABLE turnproof_version (
    version integer NOT NULL
);
CREATE TABLE workers (
    id text NOT NULL,
    expires_at_ms bigint NOT NULL
);
INSERT INTO frames VALUES ('018cc251f5ff000e7b60128d48c031dd', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc251f5ff000e7b60128d48c031dd', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f5ff000e7b60128d48c031dd', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f5ff000e7b60128d48c031dd', 5, 'end', '\x', 0, 'completed', NULL);
INSERT INTO frames VALUES ('018cc251f5ff000e7b60128d48c031dd', 4, 'text', '\x74686520656e642e', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f7b20006582b490880367114', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc251f7b20006582b490880367114', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f7b20006582b490880367114', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f7b20006582b490880367114', 5, 'end', '\x', 0, 'completed', NULL);
INSERT INTO frames VALUES ('018cc251f7b20006582b490880367114', 4, 'text', '\x74686520656e642e', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f9670006df0e881e9c7a6ba5', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc251f9670006df0e881e9c7a6ba5', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f9670006df0e881e9c7a6ba5', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f9670006df0e881e9c7a6ba5', 4, 'step', '\x7b2263616c6c73223a205b7b226b6579223a202230313863633235316639363730303036646630653838316539633761366261352d312d30222c20226964223a202261222c20226e616d65223a20226c6f6f6b7570222c2022617267756d656e7473223a207b226f72646572223a20377d7d2c207b226b6579223a202230313863633235316639363730303036646630653838316539633761366261352d312d31222c20226964223a202262222c20226e616d65223a20226c6f6f6b7570222c2022617267756d656e7473223a207b226f72646572223a202d317d7d5d2c2022726561736f6e696e67223a205b7b2274657874223a20224c6f6f6b2069742075702e222c20226d65746164617461223a207b227369676e6174757265223a2022616263227d7d5d7d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f9670006df0e881e9c7a6ba5', 5, 'call', '\x7b226b6579223a202230313863633235316639363730303036646630653838316539633761366261352d312d30222c2022737461747573223a2022726571756573746564222c2022726561736f6e223a206e756c6c2c2022726573756c74223a206e756c6c7d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f9670006df0e881e9c7a6ba5', 6, 'call', '\x7b226b6579223a202230313863633235316639363730303036646630653838316539633761366261352d312d31222c2022737461747573223a2022726571756573746564222c2022726561736f6e223a206e756c6c2c2022726573756c74223a206e756c6c7d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f9670006df0e881e9c7a6ba5', 7, 'call', '\x7b226b6579223a202230313863633235316639363730303036646630653838316539633761366261352d312d30222c2022737461747573223a202272756e6e696e67222c2022726561736f6e223a206e756c6c2c2022726573756c74223a206e756c6c7d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f9670006df0e881e9c7a6ba5', 8, 'call', '\x7b226b6579223a202230313863633235316639363730303036646630653838316539633761366261352d312d31222c2022737461747573223a202272756e6e696e67222c2022726561736f6e223a206e756c6c2c2022726573756c74223a206e756c6c7d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f9670006df0e881e9c7a6ba5', 9, 'call', '\x7b226b6579223a202230313863633235316639363730303036646630653838316539633761366261352d312d30222c2022737461747573223a20226f6b222c2022726561736f6e223a206e756c6c2c2022726573756c74223a207b22746f74616c223a2031322e357d7d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f9670006df0e881e9c7a6ba5', 10, 'call', '\x7b226b6579223a202230313863633235316639363730303036646630653838316539633761366261352d312d31222c2022737461747573223a20226572726f72222c2022726561736f6e223a2022746f6f6c5f6572726f72222c2022726573756c74223a202254686520746f6f6c206661696c65642077697468204b65794572726f722e227d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f9670006df0e881e9c7a6ba5', 12, 'end', '\x', 0, 'completed', NULL);
INSERT INTO frames VALUES ('018cc251f9670006df0e881e9c7a6ba5', 11, 'text', '\x446f6e652e', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251fb38000f2ad5f66ce21af45b', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc251fb38000f2ad5f66ce21af45b', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251fb38000f2ad5f66ce21af45b', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251fb38000f2ad5f66ce21af45b', 4, 'end', '\x', 0, 'failed', 'model_error');
INSERT INTO frames VALUES ('018cc251fcea00036c036901c6aa11a5', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc251fcea00036c036901c6aa11a5', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251fcea00036c036901c6aa11a5', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251fcea00036c036901c6aa11a5', 4, 'status', '\x', 0, 'recovering', NULL);
INSERT INTO frames VALUES ('018cc251fcea00036c036901c6aa11a5', 5, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc251fcea00036c036901c6aa11a5', 6, 'reset', '\x', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251fcea00036c036901c6aa11a5', 7, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251fcea00036c036901c6aa11a5', 8, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251fcea00036c036901c6aa11a5', 10, 'end', '\x', 0, 'completed', NULL);
INSERT INTO frames VALUES ('018cc251fcea00036c036901c6aa11a5', 9, 'text', '\x74686520656e642e', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251ff840007802b3fce136210c7', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc251ff840007802b3fce136210c7', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251ff840007802b3fce136210c7', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251ff840007802b3fce136210c7', 4, 'end', '\x', 0, 'cancelled', 'user_cancelled');
INSERT INTO frames VALUES ('018cc25200da000e38355235dd6965ea', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc25200da000e38355235dd6965ea', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc25200da000e38355235dd6965ea', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc25200da000e38355235dd6965ea', 4, 'end', '\x', 0, 'superseded', 'conversation_changed');
INSERT INTO frames VALUES ('018cc2520231000a8f1f0fde0b4d84d4', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc2520231000a8f1f0fde0b4d84d4', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc2520231000a8f1f0fde0b4d84d4', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc2520231000a8f1f0fde0b4d84d4', 5, 'end', '\x', 0, 'completed', NULL);
INSERT INTO frames VALUES ('018cc2520231000a8f1f0fde0b4d84d4', 4, 'text', '\x74686520656e642e', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc25203e1000c261c849c920baa03', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc25203e1000c261c849c920baa03', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc25203e1000c261c849c920baa03', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc25203e1000c261c849c920baa03', 5, 'end', '\x', 0, 'completed', NULL);
INSERT INTO frames VALUES ('018cc25203e1000c261c849c920baa03', 4, 'text', '\x74686520656e642e', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc2520584000caf1023548914ff5c', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc2520584000caf1023548914ff5c', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc2520584000caf1023548914ff5c', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc2520584000caf1023548914ff5c', 5, 'end', '\x', 0, 'completed', NULL);
INSERT INTO frames VALUES ('018cc2520584000caf1023548914ff5c', 4, 'text', '\x74686520656e642e', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc25207370003b7765ab1d9f0cb1b', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc25207370003b7765ab1d9f0cb1b', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc25207370003b7765ab1d9f0cb1b', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc25207370003b7765ab1d9f0cb1b', 4, 'step', '\x7b2263616c6c73223a205b7b226b6579223a202230313863633235323037333730303033623737363561623164396630636231622d312d30222c20226964223a202261222c20226e616d65223a2022726566756e64222c2022646967657374223a20226335393031376663316438333963313561316634643239613239306564663365222c2022617267756d656e7473223a207b226f72646572223a20377d7d5d2c2022726561736f6e696e67223a205b5d7d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc25207370003b7765ab1d9f0cb1b', 5, 'call', '\x7b226b6579223a202230313863633235323037333730303033623737363561623164396630636231622d312d30222c2022737461747573223a20226177616974696e675f617070726f76616c222c2022726561736f6e223a206e756c6c2c2022726573756c74223a206e756c6c7d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc25207370003b7765ab1d9f0cb1b', 6, 'status', '\x', 0, 'waiting', NULL);
INSERT INTO frames VALUES ('018cc25208e6000925e005929545f188', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc25208e6000925e005929545f188', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc25208e6000925e005929545f188', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc25208e6000925e005929545f188', 5, 'end', '\x', 0, 'completed', NULL);
INSERT INTO frames VALUES ('018cc25208e6000925e005929545f188', 4, 'text', '\x74686520656e642e', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc2520a9d000a48caf2f584f13678', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc2520a9d000a48caf2f584f13678', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc2520bec0000d612af53323c3594', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc2520bec0000d612af53323c3594', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc2520a9d000a48caf2f584f13678', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc2520bec0000d612af53323c3594', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc2520bec0000d612af53323c3594', 4, 'step', '\x7b2263616c6c73223a205b7b226b6579223a202230313863633235323062656330303030643631326166353333323363333539342d312d30222c20226964223a202261222c20226e616d65223a2022636861726765222c2022646967657374223a20226335393031376663316438333963313561316634643239613239306564663365222c2022617267756d656e7473223a207b226f72646572223a20377d7d5d2c2022726561736f6e696e67223a205b5d7d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc2520bec0000d612af53323c3594', 5, 'call', '\x7b226b6579223a202230313863633235323062656330303030643631326166353333323363333539342d312d30222c2022737461747573223a2022726571756573746564222c2022726561736f6e223a206e756c6c2c2022726573756c74223a206e756c6c7d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc2520bec0000d612af53323c3594', 6, 'call', '\x7b226b6579223a202230313863633235323062656330303030643631326166353333323363333539342d312d30222c2022737461747573223a202272756e6e696e67222c2022726561736f6e223a206e756c6c2c2022726573756c74223a206e756c6c7d', 0, NULL, NULL);
INSERT INTO hooks VALUES ('on_outcome');
INSERT INTO journal VALUES ('018cc251f5ff000e7b60128d48c031dd', 1, 1704067200511, '{"name":"wake"}', 'start', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251f5ff000e7b60128d48c031dd', 2, 1704067200527, '{"name":"open","lease":1}', 'open_stream', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251f5ff000e7b60128d48c031dd', 3, 1704067200527, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251f5ff000e7b60128d48c031dd', 4, 1704067200628, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251f5ff000e7b60128d48c031dd', 6, 1704067200727, '{"name":"finish","lease":1}', 'no_incident complete', 'abf91492ddc6', '{"tokens":[3,5]}');
INSERT INTO journal VALUES ('018cc251f5ff000e7b60128d48c031dd', 5, 1704067200727, '{"name":"chunk","lease":1,"text":"the end."}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251f5ff000e7b60128d48c031dd', 7, 1704067200735, '{"name":"outcome_delivered","lease":1}', 'deliver_outcome', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251f7b20006582b490880367114', 1, 1704067200946, '{"name":"wake"}', 'start', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251f7b20006582b490880367114', 2, 1704067200961, '{"name":"open","lease":1}', 'open_stream', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251f7b20006582b490880367114', 3, 1704067200961, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251f7b20006582b490880367114', 4, 1704067201062, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251f7b20006582b490880367114', 6, 1704067201161, '{"name":"finish","lease":1}', 'no_incident complete', 'abf91492ddc6', '{"tokens":[3,5]}');
INSERT INTO journal VALUES ('018cc251f7b20006582b490880367114', 5, 1704067201161, '{"name":"chunk","lease":1,"text":"the end."}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251f7b20006582b490880367114', 7, 1704067201175, '{"name":"outcome_delivered","lease":1}', 'deliver_outcome', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251f9670006df0e881e9c7a6ba5', 1, 1704067201383, '{"name":"wake"}', 'start', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251f9670006df0e881e9c7a6ba5', 2, 1704067201391, '{"name":"open","lease":1}', 'open_stream', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251f9670006df0e881e9c7a6ba5', 3, 1704067201391, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251f9670006df0e881e9c7a6ba5', 4, 1704067201492, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251f9670006df0e881e9c7a6ba5', 5, 1704067201597, '{"name":"call_tools","lease":1,"text":"{\"calls\":[{\"key\":\"018cc251f9670006df0e881e9c7a6ba5-1-0\",\"id\":\"a\",\"name\":\"lookup\",\"arguments\":{\"order\":7}},{\"key\":\"018cc251f9670006df0e881e9c7a6ba5-1-1\",\"id\":\"b\",\"name\":\"lookup\",\"arguments\":{\"order\":-1}}],\"reasoning\":[{\"text\":\"Look it up.\",\"metadata\":{\"signature\":\"abc\"}}]}","calls":[[true,false,0,""],[true,false,0,""]]}', 'act accept_call accept_call run run', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251f9670006df0e881e9c7a6ba5', 6, 1704067201605, '{"name":"tool_ok","lease":2,"text":"{\"total\":12.5}","batch":1}', 'keep_acting store_result', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251f9670006df0e881e9c7a6ba5', 7, 1704067201605, '{"name":"tool_error","lease":2,"text":"\"The tool failed with KeyError.\"","batch":1,"position":1}', 'next_step store_error', 'abf91492ddc6', '{"error":"KeyError: -1"}');
INSERT INTO journal VALUES ('018cc251f9670006df0e881e9c7a6ba5', 8, 1704067201618, '{"name":"open","lease":3}', 'open_stream', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251f9670006df0e881e9c7a6ba5', 10, 1704067201618, '{"name":"finish","lease":3,"earlier_text":true}', 'no_incident complete', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251f9670006df0e881e9c7a6ba5', 9, 1704067201618, '{"name":"chunk","lease":3,"text":"Done."}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251f9670006df0e881e9c7a6ba5', 11, 1704067201627, '{"name":"outcome_delivered","lease":3}', 'deliver_outcome', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251fb38000f2ad5f66ce21af45b', 1, 1704067201848, '{"name":"wake"}', 'start', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251fb38000f2ad5f66ce21af45b', 2, 1704067201857, '{"name":"open","lease":1}', 'open_stream', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251fb38000f2ad5f66ce21af45b', 3, 1704067201857, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251fb38000f2ad5f66ce21af45b', 4, 1704067201957, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251fb38000f2ad5f66ce21af45b', 5, 1704067202061, '{"name":"permanent_error","lease":1}', 'fail', 'abf91492ddc6', '{"error":"ValueError: no"}');
INSERT INTO journal VALUES ('018cc251fb38000f2ad5f66ce21af45b', 6, 1704067202078, '{"name":"outcome_delivered","lease":1}', 'deliver_outcome', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251fcea00036c036901c6aa11a5', 1, 1704067202282, '{"name":"wake"}', 'start', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251fcea00036c036901c6aa11a5', 2, 1704067202294, '{"name":"open","lease":1}', 'open_stream', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251fcea00036c036901c6aa11a5', 3, 1704067202294, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251fcea00036c036901c6aa11a5', 4, 1704067202397, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251fcea00036c036901c6aa11a5', 5, 1704067202500, '{"name":"transient_error","lease":1}', 'plan_retry interrupt', 'abf91492ddc6', '{"error":"Transient: busy"}');
INSERT INTO journal VALUES ('018cc251fcea00036c036901c6aa11a5', 6, 1704067202500, '{"name":"allow","lease":1,"delay_ms":6}', 'schedule back_off', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251fcea00036c036901c6aa11a5', 7, 1704067202512, '{"name":"wake"}', 'attempt resume_retry', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251fcea00036c036901c6aa11a5', 8, 1704067202530, '{"name":"open","lease":2}', 'open_stream', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251fcea00036c036901c6aa11a5', 9, 1704067202530, '{"name":"chunk","lease":2,"text":"Nul \u0000, "}', 'replace_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251fcea00036c036901c6aa11a5', 10, 1704067202629, '{"name":"chunk","lease":2,"text":"emoji \ud83c\udf89, "}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251fcea00036c036901c6aa11a5', 12, 1704067202729, '{"name":"finish","lease":2}', 'resolve complete', 'abf91492ddc6', '{"tokens":[3,5]}');
INSERT INTO journal VALUES ('018cc251fcea00036c036901c6aa11a5', 11, 1704067202729, '{"name":"chunk","lease":2,"text":"the end."}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251fcea00036c036901c6aa11a5', 13, 1704067202740, '{"name":"outcome_delivered","lease":2}', 'deliver_outcome', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251ff840007802b3fce136210c7', 1, 1704067202948, '{"name":"wake"}', 'start', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251ff840007802b3fce136210c7', 2, 1704067202954, '{"name":"open","lease":1}', 'open_stream', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251ff840007802b3fce136210c7', 3, 1704067202954, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc25200da000e38355235dd6965ea', 1, 1704067203290, '{"name":"wake"}', 'start', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc25200da000e38355235dd6965ea', 4, 1704067203398, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc25200da000e38355235dd6965ea', 5, 1704067203633, '{"name":"supersede","by":"018cc2520231000a8f1f0fde0b4d84d4","newer_message":true}', 'supersede', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc2520231000a8f1f0fde0b4d84d4', 1, 1704067203633, '{"name":"wake"}', 'start', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc25200da000e38355235dd6965ea', 6, 1704067203644, '{"name":"outcome_delivered","lease":1,"newer_message":true}', 'deliver_outcome', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc2520231000a8f1f0fde0b4d84d4', 2, 1704067203648, '{"name":"open","lease":1}', 'open_stream', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc2520231000a8f1f0fde0b4d84d4', 3, 1704067203648, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc2520231000a8f1f0fde0b4d84d4', 4, 1704067203750, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc2520231000a8f1f0fde0b4d84d4', 6, 1704067203848, '{"name":"finish","lease":1}', 'no_incident complete', 'abf91492ddc6', '{"tokens":[3,5]}');
INSERT INTO journal VALUES ('018cc2520231000a8f1f0fde0b4d84d4', 5, 1704067203848, '{"name":"chunk","lease":1,"text":"the end."}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc2520231000a8f1f0fde0b4d84d4', 7, 1704067203861, '{"name":"outcome_delivered","lease":1}', 'deliver_outcome', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc25203e1000c261c849c920baa03', 1, 1704067204065, '{"name":"wake"}', 'start', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc25203e1000c261c849c920baa03', 2, 1704067204074, '{"name":"open","lease":1}', 'open_stream', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc25203e1000c261c849c920baa03', 3, 1704067204074, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc25203e1000c261c849c920baa03', 4, 1704067204176, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc25203e1000c261c849c920baa03', 6, 1704067204275, '{"name":"finish","lease":1}', 'no_incident complete', 'abf91492ddc6', '{"tokens":[3,5]}');
INSERT INTO journal VALUES ('018cc25203e1000c261c849c920baa03', 5, 1704067204275, '{"name":"chunk","lease":1,"text":"the end."}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc25203e1000c261c849c920baa03', 7, 1704067204280, '{"name":"outcome_delivered","lease":1}', 'deliver_outcome', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc2520584000caf1023548914ff5c', 1, 1704067204484, '{"name":"wake"}', 'start', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc2520584000caf1023548914ff5c', 2, 1704067204494, '{"name":"open","lease":1}', 'open_stream', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc2520584000caf1023548914ff5c', 3, 1704067204494, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc2520584000caf1023548914ff5c', 4, 1704067204594, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc2520584000caf1023548914ff5c', 6, 1704067204694, '{"name":"finish","lease":1}', 'no_incident complete', 'abf91492ddc6', '{"tokens":[3,5]}');
INSERT INTO journal VALUES ('018cc2520584000caf1023548914ff5c', 5, 1704067204694, '{"name":"chunk","lease":1,"text":"the end."}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc2520584000caf1023548914ff5c', 7, 1704067204699, '{"name":"outcome_delivered","lease":1}', 'deliver_outcome', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc25207370003b7765ab1d9f0cb1b', 1, 1704067204919, '{"name":"wake"}', 'start', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc25207370003b7765ab1d9f0cb1b', 2, 1704067204925, '{"name":"open","lease":1}', 'open_stream', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc25207370003b7765ab1d9f0cb1b', 3, 1704067204925, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc25207370003b7765ab1d9f0cb1b', 4, 1704067205026, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc25207370003b7765ab1d9f0cb1b', 5, 1704067205126, '{"name":"call_tools","lease":1,"text":"{\"calls\":[{\"key\":\"018cc25207370003b7765ab1d9f0cb1b-1-0\",\"id\":\"a\",\"name\":\"refund\",\"digest\":\"c59017fc1d839c15a1f4d29a290edf3e\",\"arguments\":{\"order\":7}}],\"reasoning\":[]}","calls":[[false,true,0,""]]}', 'ask ask_approval', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc25208e6000925e005929545f188', 1, 1704067205350, '{"name":"wake"}', 'start', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc25208e6000925e005929545f188', 2, 1704067205359, '{"name":"open","lease":1}', 'open_stream', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc25208e6000925e005929545f188', 3, 1704067205359, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc25208e6000925e005929545f188', 4, 1704067205459, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc25208e6000925e005929545f188', 6, 1704067205558, '{"name":"finish","lease":1}', 'no_incident complete', 'abf91492ddc6', '{"tokens":[3,5]}');
INSERT INTO journal VALUES ('018cc25208e6000925e005929545f188', 5, 1704067205558, '{"name":"chunk","lease":1,"text":"the end."}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc2520a9d000a48caf2f584f13678', 1, 1704067205789, '{"name":"wake"}', 'start', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc2520a9d000a48caf2f584f13678', 4, 1704067205897, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc2520bec0000d612af53323c3594', 1, 1704067206124, '{"name":"wake"}', 'start', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc2520bec0000d612af53323c3594', 2, 1704067206135, '{"name":"open","lease":1}', 'open_stream', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc2520bec0000d612af53323c3594', 3, 1704067206135, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251ff840007802b3fce136210c7', 4, 1704067203056, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251ff840007802b3fce136210c7', 5, 1704067203282, '{"name":"cancel"}', 'cancel', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc251ff840007802b3fce136210c7', 6, 1704067203300, '{"name":"outcome_delivered","lease":1}', 'deliver_outcome', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc25200da000e38355235dd6965ea', 2, 1704067203306, '{"name":"open","lease":1}', 'open_stream', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc25200da000e38355235dd6965ea', 3, 1704067203306, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc2520a9d000a48caf2f584f13678', 2, 1704067205796, '{"name":"open","lease":1}', 'open_stream', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc2520a9d000a48caf2f584f13678', 3, 1704067205796, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc2520bec0000d612af53323c3594', 4, 1704067206235, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', 'abf91492ddc6', NULL);
INSERT INTO journal VALUES ('018cc2520bec0000d612af53323c3594', 5, 1704067206336, '{"name":"call_tools","lease":1,"text":"{\"calls\":[{\"key\":\"018cc2520bec0000d612af53323c3594-1-0\",\"id\":\"a\",\"name\":\"charge\",\"digest\":\"c59017fc1d839c15a1f4d29a290edf3e\",\"arguments\":{\"order\":7}}],\"reasoning\":[]}","calls":[[false,false,0,""]]}', 'act accept_call run', 'abf91492ddc6', NULL);
INSERT INTO latest_turns VALUES ('\x63686174', 3, '018cc251f7b20006582b490880367114');
INSERT INTO latest_turns VALUES ('\x746f6f6c73', 1, '018cc251f9670006df0e881e9c7a6ba5');
INSERT INTO latest_turns VALUES ('\x6661696c6564', 1, '018cc251fb38000f2ad5f66ce21af45b');
INSERT INTO latest_turns VALUES ('\x7265636f7665726564', 1, '018cc251fcea00036c036901c6aa11a5');
INSERT INTO latest_turns VALUES ('\x63616e63656c6c6564', 1, '018cc251ff840007802b3fce136210c7');
INSERT INTO latest_turns VALUES ('\x73757065727365646564', 2, '018cc2520231000a8f1f0fde0b4d84d4');
INSERT INTO latest_turns VALUES ('\x7265706c61636564', 2, '018cc2520584000caf1023548914ff5c');
INSERT INTO latest_turns VALUES ('\x77616974696e67', 1, '018cc25207370003b7765ab1d9f0cb1b');
INSERT INTO latest_turns VALUES ('\x6f776564', 1, '018cc25208e6000925e005929545f188');
INSERT INTO latest_turns VALUES ('\x6b696c6c656420696e207468652074657874', 1, '018cc2520a9d000a48caf2f584f13678');
INSERT INTO latest_turns VALUES ('\x6b696c6c656420696e206120746f6f6c', 2, '018cc2520d94000bfcf77e3bddc98fd7');
INSERT INTO messages VALUES ('018cc251f428000f89b047e8b65275cd', '\x7072756e6564', 'null');
INSERT INTO messages VALUES ('018cc251f5ff000e7b60128d48c031dd', '\x636f6d706c65746564', '{"user":"Zo\u00eb","tags":[1,null]}');
INSERT INTO messages VALUES ('018cc251f7b20006582b490880367114', '\x6f6464200020f09f8e89', 'null');
INSERT INTO messages VALUES ('018cc251f9670006df0e881e9c7a6ba5', '\x746f6f6c73', 'null');
INSERT INTO messages VALUES ('018cc251fb38000f2ad5f66ce21af45b', '\x6661696c6564', 'null');
INSERT INTO messages VALUES ('018cc251fcea00036c036901c6aa11a5', '\x7265636f7665726564', 'null');
INSERT INTO messages VALUES ('018cc251ff840007802b3fce136210c7', '\x63616e63656c6c6564', 'null');
INSERT INTO messages VALUES ('018cc25200da000e38355235dd6965ea', '\x73757065727365646564', 'null');
INSERT INTO messages VALUES ('018cc2520231000a8f1f0fde0b4d84d4', '\x7375706572736564696e67', 'null');
INSERT INTO messages VALUES ('018cc25203e1000c261c849c920baa03', '\x7265706c61636564', 'null');
INSERT INTO messages VALUES ('018cc2520584000caf1023548914ff5c', '\x7265706c6163696e67', 'null');
INSERT INTO messages VALUES ('018cc25207370003b7765ab1d9f0cb1b', '\x77616974696e67', 'null');
INSERT INTO messages VALUES ('018cc25208e6000925e005929545f188', '\x6f776564', 'null');
INSERT INTO messages VALUES ('018cc2520a9d000a48caf2f584f13678', '\x6b696c6c656420696e207468652074657874', 'null');
INSERT INTO messages VALUES ('018cc2520bec0000d612af53323c3594', '\x6b696c6c656420696e206120746f6f6c', 'null');
INSERT INTO messages VALUES ('018cc2520d94000bfcf77e3bddc98fd7', '\x717565756564', 'null');
INSERT INTO setups VALUES ('abf91492ddc6', 'default', 'b9d396a243cc-3d96d06635f9', '{"max_attempts":10,"max_recoveries":50,"no_progress_timeout_ms":300000,"max_recovery_work":1000,"max_oom_retries":3,"max_free_restarts":20,"debounce_ms":0,"stall_timeout_ms":120000,"retry_delay_ms":10,"lease_ms":15000,"max_steps":25,"continue_partial":false,"max_hold_ms":0}');
INSERT INTO turnproof_version VALUES (4);
INSERT INTO turns VALUES ('018cc251f428000f89b047e8b65275cd', '\x63686174', 1, '\x7072756e6564', '{"version":2,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067200040,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"has_parts":false,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"asked_at_ms":0,"notice_owed":false,"on_hold":false,"held_ms":0,"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"free_restarts":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067200287, NULL, 1704067200040, NULL, 6, false, false, false, true, 7, 5, 1154127243, '', 0, 3, 5, '\x4e756c20002c20656d6f6a6920f09f8e892c2074686520656e642e', NULL, 'completed', 'completed', '', true, false, false, 6, 0, 1798747543879218, false);
INSERT INTO turns VALUES ('018cc251f5ff000e7b60128d48c031dd', '\x63686174', 2, '\x636f6d706c65746564', '{"version":2,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067200511,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"has_parts":false,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"asked_at_ms":0,"notice_owed":false,"on_hold":false,"held_ms":0,"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"free_restarts":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067200727, NULL, 1704067200511, NULL, 14, false, false, false, false, 7, 5, 501337328, '', 0, 3, 5, '\x4e756c20002c20656d6f6a6920f09f8e892c2074686520656e642e', NULL, 'completed', 'completed', '', true, false, false, 9, 0, 1798747543879218, false);
INSERT INTO turns VALUES ('018cc251f7b20006582b490880367114', '\x63686174', 3, '\x6f6464200020f09f8e89', '{"version":2,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067200946,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"has_parts":false,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"asked_at_ms":0,"notice_owed":false,"on_hold":false,"held_ms":0,"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"free_restarts":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067201161, NULL, 1704067200946, NULL, 21, false, false, false, false, 7, 5, 3278442042, '', 0, 3, 5, '\x4e756c20002c20656d6f6a6920f09f8e892c2074686520656e642e', NULL, 'completed', 'completed', '', true, false, false, 7, 0, 1798747543879218, false);
INSERT INTO turns VALUES ('018cc251f9670006df0e881e9c7a6ba5', '\x746f6f6c73', 1, '\x746f6f6c73', '{"version":2,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067201383,"leased":false,"lease":3,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"has_parts":false,"added_text":true,"progress":2,"started_at_ms":0,"batches":1,"calls":[],"asked_at_ms":0,"notice_owed":false,"on_hold":false,"held_ms":0,"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"free_restarts":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067201618, NULL, 1704067201383, NULL, 30, false, false, false, false, 11, 12, 1494979025, '', 0, 0, 0, '\x4e756c20002c20656d6f6a6920f09f8e892c20446f6e652e', '[{"calls":[{"key":"018cc251f9670006df0e881e9c7a6ba5-1-0","id":"a","name":"lookup","arguments":{"order":7},"status":"ok","reason":null,"result":{"total":12.5}},{"key":"018cc251f9670006df0e881e9c7a6ba5-1-1","id":"b","name":"lookup","arguments":{"order":-1},"status":"error","reason":"tool_error","result":"The tool failed with KeyError."}],"reasoning":[{"text":"Look it up.","metadata":{"signature":"abc"}}],"text":"Nul \u0000, emoji \ud83c\udf89, "}]', 'completed', 'completed', '', true, false, false, 5, 0, 1798747543879218, false);
INSERT INTO turns VALUES ('018cc251fb38000f2ad5f66ce21af45b', '\x6661696c6564', 1, '\x6661696c6564', '{"version":2,"state":"failed","incident":"none","reason":"model_error","superseded_by":"","accepted_at_ms":1704067201848,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"has_parts":false,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"asked_at_ms":0,"notice_owed":false,"on_hold":false,"held_ms":0,"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"free_restarts":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067202061, NULL, 1704067201848, NULL, 36, false, false, false, false, 6, 4, 1241781400, '', 0, 0, 0, '\x4e756c20002c20656d6f6a6920f09f8e892c20', NULL, 'failed', 'failed', 'model_error', true, false, false, 6, 0, 1798747543879218, false);
INSERT INTO turns VALUES ('018cc251fcea00036c036901c6aa11a5', '\x7265636f7665726564', 1, '\x7265636f7665726564', '{"version":2,"state":"completed","incident":"completed","reason":"","superseded_by":"","accepted_at_ms":1704067202282,"leased":false,"lease":2,"duty":"none","due_at_ms":0,"kind":"retry","has_text":true,"has_parts":false,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"asked_at_ms":0,"notice_owed":false,"on_hold":false,"held_ms":0,"attempt":1,"recoveries":1,"oom_attempts":0,"crashes":0,"free_restarts":0,"progress_seen":0,"work_baseline":0,"idle_ms":6,"first_seen_at_ms":1704067202500,"last_attempt_at_ms":1704067202500}', false, 1704067202729, NULL, 1704067202282, NULL, 49, false, false, false, false, 13, 10, 2625117672, 'transient_error', 0, 3, 5, '\x4e756c20002c20656d6f6a6920f09f8e892c2074686520656e642e', NULL, 'completed', 'completed', '', true, false, false, 9, 0, 1798747543879218, false);
INSERT INTO turns VALUES ('018cc251ff840007802b3fce136210c7', '\x63616e63656c6c6564', 1, '\x63616e63656c6c6564', '{"version":2,"state":"cancelled","incident":"none","reason":"user_cancelled","superseded_by":"","accepted_at_ms":1704067202948,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"has_parts":false,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"asked_at_ms":0,"notice_owed":false,"on_hold":false,"held_ms":0,"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"free_restarts":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067203282, NULL, 1704067202948, NULL, 56, false, false, false, false, 6, 4, 266447490, '', 0, 0, 0, '\x4e756c20002c20656d6f6a6920f09f8e892c20', NULL, 'cancelled', 'cancelled', 'user_cancelled', true, false, false, 9, 0, 1798747543879218, false);
INSERT INTO turns VALUES ('018cc25200da000e38355235dd6965ea', '\x73757065727365646564', 1, '\x73757065727365646564', '{"version":2,"state":"superseded","incident":"none","reason":"conversation_changed","superseded_by":"018cc2520231000a8f1f0fde0b4d84d4","accepted_at_ms":1704067203290,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"has_parts":false,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"asked_at_ms":0,"notice_owed":false,"on_hold":false,"held_ms":0,"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"free_restarts":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067203633, NULL, 1704067203290, NULL, 62, false, true, false, false, 6, 4, 3631118787, '', 0, 0, 0, '\x4e756c20002c20656d6f6a6920f09f8e892c20', NULL, 'superseded', 'superseded', 'conversation_changed', true, false, false, 10, 0, 1798747543879218, false);
INSERT INTO turns VALUES ('018cc2520231000a8f1f0fde0b4d84d4', '\x73757065727365646564', 2, '\x7375706572736564696e67', '{"version":2,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067203633,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"has_parts":false,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"asked_at_ms":0,"notice_owed":false,"on_hold":false,"held_ms":0,"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"free_restarts":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067203848, NULL, 1704067203633, NULL, 67, false, false, false, false, 7, 5, 4255684502, '', 0, 3, 5, '\x4e756c20002c20656d6f6a6920f09f8e892c2074686520656e642e', NULL, 'completed', 'completed', '', true, false, false, 11, 0, 1798747543879218, false);
INSERT INTO turns VALUES ('018cc25203e1000c261c849c920baa03', '\x7265706c61636564', 1, '\x7265706c61636564', '{"version":2,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067204065,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"has_parts":false,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"asked_at_ms":0,"notice_owed":false,"on_hold":false,"held_ms":0,"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"free_restarts":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067204275, NULL, 1704067204065, NULL, 74, false, true, true, false, 7, 5, 3779425594, '', 0, 3, 5, '\x4e756c20002c20656d6f6a6920f09f8e892c2074686520656e642e', NULL, 'completed', 'completed', '', true, false, false, 8, 0, 1798747543879218, false);
INSERT INTO turns VALUES ('018cc2520584000caf1023548914ff5c', '\x7265706c61636564', 2, '\x7265706c6163696e67', '{"version":2,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067204484,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"has_parts":false,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"asked_at_ms":0,"notice_owed":false,"on_hold":false,"held_ms":0,"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"free_restarts":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067204694, NULL, 1704067204484, NULL, 81, false, false, false, false, 7, 5, 673322469, '', 0, 3, 5, '\x4e756c20002c20656d6f6a6920f09f8e892c2074686520656e642e', NULL, 'completed', 'completed', '', true, false, false, 9, 0, 1798747543879218, false);
INSERT INTO turns VALUES ('018cc25208e6000925e005929545f188', '\x6f776564', 1, '\x6f776564', '{"version":2,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067205350,"leased":false,"lease":1,"duty":"announce","due_at_ms":0,"kind":"first","has_text":true,"has_parts":false,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"asked_at_ms":0,"notice_owed":false,"on_hold":false,"held_ms":0,"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"free_restarts":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067205558, NULL, 1704067205350, 'aab703dfe862d27c', 93, false, false, false, false, 6, 5, 252064899, '', 0, 3, 5, '\x4e756c20002c20656d6f6a6920f09f8e892c2074686520656e642e', NULL, 'completed', 'completed', '', true, true, false, 4, 0, 1798747543879218, false);
INSERT INTO turns VALUES ('018cc25207370003b7765ab1d9f0cb1b', '\x77616974696e67', 1, '\x77616974696e67', '{"version":2,"state":"waiting","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067204919,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":false,"has_parts":false,"added_text":false,"progress":0,"started_at_ms":0,"batches":1,"calls":[[false,true,"awaiting_approval","",0,""]],"asked_at_ms":0,"notice_owed":false,"on_hold":false,"held_ms":0,"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"free_restarts":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, NULL, NULL, 1704067204919, NULL, 86, false, false, false, false, 5, 6, 2849985182, '', 0, 0, 0, NULL, NULL, 'waiting', 'waiting', '', true, false, false, 7, 0, 1798747543879218, false);
INSERT INTO turns VALUES ('018cc2520a9d000a48caf2f584f13678', '\x6b696c6c656420696e207468652074657874', 1, '\x6b696c6c656420696e207468652074657874', '{"version":2,"state":"streaming","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067205789,"leased":true,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"has_parts":false,"added_text":true,"progress":0,"started_at_ms":1704067205789,"batches":0,"calls":[],"asked_at_ms":0,"notice_owed":false,"on_hold":false,"held_ms":0,"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"free_restarts":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', true, NULL, NULL, 1704067205789, 'aab703dfe862d27c', 97, false, false, false, false, 4, 3, 2907147654, '', 0, 0, 0, NULL, NULL, 'streaming', 'running', '', true, false, false, 18, 0, 1798747543879218, false);
INSERT INTO turns VALUES ('018cc2520bec0000d612af53323c3594', '\x6b696c6c656420696e206120746f6f6c', 1, '\x6b696c6c656420696e206120746f6f6c', '{"version":2,"state":"acting","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067206124,"leased":true,"lease":2,"duty":"none","due_at_ms":0,"kind":"first","has_text":false,"has_parts":false,"added_text":false,"progress":0,"started_at_ms":1704067206336,"batches":1,"calls":[[false,false,"running","",0,""]],"asked_at_ms":0,"notice_owed":false,"on_hold":false,"held_ms":0,"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"free_restarts":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', true, NULL, NULL, 1704067206124, 'aab703dfe862d27c', 103, false, true, false, false, 5, 6, 1264691897, '', 0, 0, 0, NULL, NULL, 'acting', 'running', '', true, false, false, 16, 0, 1798747543879218, false);
INSERT INTO turns VALUES ('018cc2520d94000bfcf77e3bddc98fd7', '\x6b696c6c656420696e206120746f6f6c', 2, '\x717565756564', '{"version":2,"state":"queued","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067206548,"leased":false,"lease":0,"duty":"start","due_at_ms":0,"kind":"first","has_text":false,"has_parts":false,"added_text":false,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"asked_at_ms":0,"notice_owed":false,"on_hold":false,"held_ms":0,"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"free_restarts":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, NULL, NULL, 1704067206548, NULL, 0, true, false, false, false, 0, 0, 2100440554, '', 0, 0, 0, NULL, NULL, 'queued', 'queued', '', false, false, false, 6, 0, 1798747543879218, false);
INSERT INTO workers VALUES ('aab703dfe862d27c', 1704067218848);
ALTER TABLE ONLY cut_tools
    ADD CONSTRAINT cut_tools_pkey PRIMARY KEY (worker, turn);
ALTER TABLE ONLY extras
    ADD CONSTRAINT extras_pkey PRIMARY KEY (turn, name);
ALTER TABLE ONLY frames
    ADD CONSTRAINT frames_pkey PRIMARY KEY (turn, seq);
ALTER TABLE ONLY hooks
    ADD CONSTRAINT hooks_pkey PRIMARY KEY (name);
ALTER TABLE ONLY journal
    ADD CONSTRAINT journal_pkey PRIMARY KEY (turn, step);
ALTER TABLE ONLY latest_turns
    ADD CONSTRAINT latest_turns_pkey PRIMARY KEY (conversation);
ALTER TABLE ONLY messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (turn);
ALTER TABLE ONLY places
    ADD CONSTRAINT places_pkey PRIMARY KEY (place, turn);
ALTER TABLE ONLY setups
    ADD CONSTRAINT setups_pkey PRIMARY KEY (id);
ALTER TABLE ONLY tombstones
    ADD CONSTRAINT tombstones_pkey PRIMARY KEY (conversation, key);
ALTER TABLE ONLY turnproof_version
    ADD CONSTRAINT turnproof_version_pkey PRIMARY KEY (version);
ALTER TABLE ONLY turns
    ADD CONSTRAINT turns_pkey PRIMARY KEY (id);
ALTER TABLE ONLY workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);
CREATE INDEX deleted_turns ON turns USING btree (conversation) WHERE deleted;
CREATE INDEX due_turns ON turns USING btree (lane, due_at_ms) WHERE (lane IS NOT NULL);
CREATE INDEX endings_in_period_5 ON turns USING btree (status, substr(id, 1, 5), ((conversation || '\x'::bytea))) WHERE (ended_at_ms IS NOT NULL);
CREATE INDEX endings_in_period_7 ON turns USING btree (status, substr(id, 1, 7), ((conversation || '\x'::bytea))) WHERE (ended_at_ms IS NOT NULL);
CREATE INDEX endings_in_period_9 ON turns USING btree (status, substr(id, 1, 9), ((conversation || '\x'::bytea))) WHERE (ended_at_ms IS NOT NULL);
CREATE INDEX extras_in_order ON extras USING btree (conversation, name, "position");
CREATE INDEX latest_by_id ON latest_turns USING btree (id);
CREATE INDEX latest_in_period_5 ON latest_turns USING btree (substr(id, 1, 5), ((conversation || '\x'::bytea)));
CREATE INDEX latest_in_period_7 ON latest_turns USING btree (substr(id, 1, 7), ((conversation || '\x'::bytea)));
CREATE INDEX latest_in_period_9 ON latest_turns USING btree (substr(id, 1, 9), ((conversation || '\x'::bytea)));
CREATE UNIQUE INDEX one_running_turn ON turns USING btree (conversation) WHERE running;
CREATE UNIQUE INDEX one_turn_for_a_key ON turns USING btree (conversation, key) WHERE (key IS NOT NULL);
CREATE INDEX owed_outcomes ON turns USING btree (conversation, "position") WHERE owes_outcome;
CREATE INDEX owned_turns ON turns USING btree (owner) WHERE (owner IS NOT NULL);
CREATE INDEX places_by_turn ON places USING btree (turn);
CREATE INDEX prunable_turns ON turns USING btree (ended_at_ms) WHERE ((ended_at_ms IS NOT NULL) AND (NOT pruned));
CREATE INDEX tombstones_by_age ON tombstones USING btree (expires_at_ms);
CREATE INDEX turns_by_status ON turns USING btree (status, ((id || ''::text)));
CREATE INDEX turns_in_doubt ON turns USING btree (((id || ''::text))) WHERE in_doubt;
CREATE UNIQUE INDEX turns_in_order ON turns USING btree (conversation, "position");
CREATE INDEX unended_turns ON turns USING btree (conversation, "position") WHERE (ended_at_ms IS NULL);
CREATE TRIGGER note_latest AFTER INSERT ON turns REFERENCING NEW TABLE AS added FOR EACH STATEMENT EXECUTE FUNCTION note_latest();
ALTER TABLE ONLY extras
    ADD CONSTRAINT extras_turn_fkey FOREIGN KEY (turn) REFERENCES turns(id) ON DELETE CASCADE;
ALTER TABLE ONLY latest_turns
    ADD CONSTRAINT latest_turns_id_fkey FOREIGN KEY (id) REFERENCES turns(id) ON DELETE CASCADE;
