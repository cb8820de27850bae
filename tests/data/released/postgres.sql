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
    transcript text
)
WITH (fillfactor='50', autovacuum_vacuum_scale_factor='0.02');
CREATE FUNCTION lock_key(conversation bytea) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN hashtextextended(encode(conversation, 'hex'::text), (('turns'::regclass)::oid)::bigint);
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
CREATE TABLE messages (
    turn text NOT NULL COLLATE pg_catalog."C",
    text bytea NOT NULL,
    context text NOT NULL
);
CREATE TABLE setups (
    id text NOT NULL,
    design text NOT NULL,
    fingerprint text NOT NULL,
    policy text NOT NULL
);
CREATE TABLE turnproof_version (
    version integer NOT NULL
);
CREATE TABLE workers (
    id text NOT NULL,
    expires_at_ms bigint NOT NULL
);
INSERT INTO frames VALUES ('018cc251f624287d2f245ddd11ddebe9', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc251f624287d2f245ddd11ddebe9', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f624287d2f245ddd11ddebe9', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f624287d2f245ddd11ddebe9', 4, 'text', '\x74686520656e642e', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f624287d2f245ddd11ddebe9', 5, 'end', '\x', 0, 'completed', NULL);
INSERT INTO frames VALUES ('018cc251f7d76da54a4f9cc4679acfa5', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc251f7d76da54a4f9cc4679acfa5', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f7d76da54a4f9cc4679acfa5', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f7d76da54a4f9cc4679acfa5', 4, 'text', '\x74686520656e642e', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f7d76da54a4f9cc4679acfa5', 5, 'end', '\x', 0, 'completed', NULL);
INSERT INTO frames VALUES ('018cc251f98a82b61c0a2fd345bb6f70', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc251f98a82b61c0a2fd345bb6f70', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f98a82b61c0a2fd345bb6f70', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f98a82b61c0a2fd345bb6f70', 4, 'step', '\x7b2263616c6c73223a205b7b226b6579223a202230313863633235316639386138326236316330613266643334356262366637302d312d30222c20226964223a202261222c20226e616d65223a20226c6f6f6b7570222c2022617267756d656e7473223a207b226f72646572223a20377d7d2c207b226b6579223a202230313863633235316639386138326236316330613266643334356262366637302d312d31222c20226964223a202262222c20226e616d65223a20226c6f6f6b7570222c2022617267756d656e7473223a207b226f72646572223a202d317d7d5d2c2022726561736f6e696e67223a205b7b2274657874223a20224c6f6f6b2069742075702e222c20226d65746164617461223a207b227369676e6174757265223a2022616263227d7d5d7d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f98a82b61c0a2fd345bb6f70', 5, 'call', '\x7b226b6579223a202230313863633235316639386138326236316330613266643334356262366637302d312d30222c2022737461747573223a2022726571756573746564222c2022726561736f6e223a206e756c6c2c2022726573756c74223a206e756c6c7d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f98a82b61c0a2fd345bb6f70', 6, 'call', '\x7b226b6579223a202230313863633235316639386138326236316330613266643334356262366637302d312d31222c2022737461747573223a2022726571756573746564222c2022726561736f6e223a206e756c6c2c2022726573756c74223a206e756c6c7d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f98a82b61c0a2fd345bb6f70', 7, 'call', '\x7b226b6579223a202230313863633235316639386138326236316330613266643334356262366637302d312d30222c2022737461747573223a202272756e6e696e67222c2022726561736f6e223a206e756c6c2c2022726573756c74223a206e756c6c7d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f98a82b61c0a2fd345bb6f70', 8, 'call', '\x7b226b6579223a202230313863633235316639386138326236316330613266643334356262366637302d312d31222c2022737461747573223a202272756e6e696e67222c2022726561736f6e223a206e756c6c2c2022726573756c74223a206e756c6c7d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f98a82b61c0a2fd345bb6f70', 9, 'call', '\x7b226b6579223a202230313863633235316639386138326236316330613266643334356262366637302d312d30222c2022737461747573223a20226f6b222c2022726561736f6e223a206e756c6c2c2022726573756c74223a207b22746f74616c223a2031322e357d7d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f98a82b61c0a2fd345bb6f70', 10, 'call', '\x7b226b6579223a202230313863633235316639386138326236316330613266643334356262366637302d312d31222c2022737461747573223a20226572726f72222c2022726561736f6e223a2022746f6f6c5f6572726f72222c2022726573756c74223a20224b65794572726f723a202d31227d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f98a82b61c0a2fd345bb6f70', 11, 'text', '\x446f6e652e', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251f98a82b61c0a2fd345bb6f70', 12, 'end', '\x', 0, 'completed', NULL);
INSERT INTO frames VALUES ('018cc251fb4e130ca66178610b60ba97', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc251fb4e130ca66178610b60ba97', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251fb4e130ca66178610b60ba97', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251fb4e130ca66178610b60ba97', 4, 'end', '\x', 0, 'failed', 'model_error');
INSERT INTO frames VALUES ('018cc251fd01256c4f80738c47ac0df6', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc251fd01256c4f80738c47ac0df6', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251fd01256c4f80738c47ac0df6', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251fd01256c4f80738c47ac0df6', 4, 'status', '\x', 0, 'recovering', NULL);
INSERT INTO frames VALUES ('018cc251fd01256c4f80738c47ac0df6', 5, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc251fd01256c4f80738c47ac0df6', 6, 'reset', '\x', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251fd01256c4f80738c47ac0df6', 7, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251fd01256c4f80738c47ac0df6', 8, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251fd01256c4f80738c47ac0df6', 9, 'text', '\x74686520656e642e', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251fd01256c4f80738c47ac0df6', 10, 'end', '\x', 0, 'completed', NULL);
INSERT INTO frames VALUES ('018cc251ff8188f4322b28194e20ff5b', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc251ff8188f4322b28194e20ff5b', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251ff8188f4322b28194e20ff5b', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc251ff8188f4322b28194e20ff5b', 4, 'end', '\x', 0, 'cancelled', 'user_cancelled');
INSERT INTO frames VALUES ('018cc25200ceb2240b003148377ec06d', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc25200ceb2240b003148377ec06d', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc25200ceb2240b003148377ec06d', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc25200ceb2240b003148377ec06d', 4, 'end', '\x', 0, 'superseded', 'conversation_changed');
INSERT INTO frames VALUES ('018cc252021514848b4f02efcaa3271e', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc252021514848b4f02efcaa3271e', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc252021514848b4f02efcaa3271e', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc252021514848b4f02efcaa3271e', 4, 'text', '\x74686520656e642e', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc252021514848b4f02efcaa3271e', 5, 'end', '\x', 0, 'completed', NULL);
INSERT INTO frames VALUES ('018cc25203cbf77f4a2877e26e083c65', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc25203cbf77f4a2877e26e083c65', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc25203cbf77f4a2877e26e083c65', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc25203cbf77f4a2877e26e083c65', 4, 'text', '\x74686520656e642e', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc25203cbf77f4a2877e26e083c65', 5, 'end', '\x', 0, 'completed', NULL);
INSERT INTO frames VALUES ('018cc252057c3ae8955b438abc359645', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc252057c3ae8955b438abc359645', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc252057c3ae8955b438abc359645', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc252057c3ae8955b438abc359645', 4, 'text', '\x74686520656e642e', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc252057c3ae8955b438abc359645', 5, 'end', '\x', 0, 'completed', NULL);
INSERT INTO frames VALUES ('018cc252072d09efdbdcea09d7c62e3e', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc252072d09efdbdcea09d7c62e3e', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc252072d09efdbdcea09d7c62e3e', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc252072d09efdbdcea09d7c62e3e', 4, 'step', '\x7b2263616c6c73223a205b7b226b6579223a202230313863633235323037326430396566646264636561303964376336326533652d312d30222c20226964223a202261222c20226e616d65223a2022726566756e64222c2022617267756d656e7473223a207b226f72646572223a20377d7d5d2c2022726561736f6e696e67223a205b5d7d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc252072d09efdbdcea09d7c62e3e', 5, 'call', '\x7b226b6579223a202230313863633235323037326430396566646264636561303964376336326533652d312d30222c2022737461747573223a20226177616974696e675f617070726f76616c222c2022726561736f6e223a206e756c6c2c2022726573756c74223a206e756c6c7d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc252072d09efdbdcea09d7c62e3e', 6, 'status', '\x', 0, 'waiting', NULL);
INSERT INTO frames VALUES ('018cc25208cd9f169dad7e49ab458558', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc25208cd9f169dad7e49ab458558', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc2520a817875ff758de1df623b87', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc25208cd9f169dad7e49ab458558', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc25208cd9f169dad7e49ab458558', 4, 'text', '\x74686520656e642e', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc25208cd9f169dad7e49ab458558', 5, 'end', '\x', 0, 'completed', NULL);
INSERT INTO frames VALUES ('018cc2520a817875ff758de1df623b87', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO frames VALUES ('018cc2520bc2e714bcbceff8cd9c7ac2', 2, 'text', '\x4e756c20002c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc2520bc2e714bcbceff8cd9c7ac2', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc2520bc2e714bcbceff8cd9c7ac2', 4, 'step', '\x7b2263616c6c73223a205b7b226b6579223a202230313863633235323062633265373134626362636566663863643963376163322d312d30222c20226964223a202261222c20226e616d65223a2022636861726765222c2022617267756d656e7473223a207b226f72646572223a20377d7d5d2c2022726561736f6e696e67223a205b5d7d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc2520bc2e714bcbceff8cd9c7ac2', 5, 'call', '\x7b226b6579223a202230313863633235323062633265373134626362636566663863643963376163322d312d30222c2022737461747573223a2022726571756573746564222c2022726561736f6e223a206e756c6c2c2022726573756c74223a206e756c6c7d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc2520bc2e714bcbceff8cd9c7ac2', 6, 'call', '\x7b226b6579223a202230313863633235323062633265373134626362636566663863643963376163322d312d30222c2022737461747573223a202272756e6e696e67222c2022726561736f6e223a206e756c6c2c2022726573756c74223a206e756c6c7d', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc2520a817875ff758de1df623b87', 3, 'text', '\x656d6f6a6920f09f8e892c20', 0, NULL, NULL);
INSERT INTO frames VALUES ('018cc2520bc2e714bcbceff8cd9c7ac2', 1, 'status', '\x', 0, 'running', NULL);
INSERT INTO hooks VALUES ('on_outcome');
INSERT INTO journal VALUES ('018cc251f624287d2f245ddd11ddebe9', 1, 1704067200548, '{"name":"wake"}', 'start', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251f624287d2f245ddd11ddebe9', 2, 1704067200554, '{"name":"open","lease":1}', 'open_stream', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251f624287d2f245ddd11ddebe9', 3, 1704067200554, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251f624287d2f245ddd11ddebe9', 4, 1704067200656, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251f624287d2f245ddd11ddebe9', 5, 1704067200756, '{"name":"chunk","lease":1,"text":"the end."}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251f624287d2f245ddd11ddebe9', 6, 1704067200756, '{"name":"finish","lease":1}', 'no_incident complete', 'cc18032fb91d', '{"tokens":[3,5]}');
INSERT INTO journal VALUES ('018cc251f624287d2f245ddd11ddebe9', 7, 1704067200762, '{"name":"outcome_delivered","lease":1}', 'deliver_outcome', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251f7d76da54a4f9cc4679acfa5', 1, 1704067200983, '{"name":"wake"}', 'start', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251f7d76da54a4f9cc4679acfa5', 2, 1704067200991, '{"name":"open","lease":1}', 'open_stream', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251f7d76da54a4f9cc4679acfa5', 3, 1704067200991, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251f7d76da54a4f9cc4679acfa5', 4, 1704067201092, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251f7d76da54a4f9cc4679acfa5', 5, 1704067201194, '{"name":"chunk","lease":1,"text":"the end."}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251f7d76da54a4f9cc4679acfa5', 6, 1704067201194, '{"name":"finish","lease":1}', 'no_incident complete', 'cc18032fb91d', '{"tokens":[3,5]}');
INSERT INTO journal VALUES ('018cc251f7d76da54a4f9cc4679acfa5', 7, 1704067201200, '{"name":"outcome_delivered","lease":1}', 'deliver_outcome', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251f98a82b61c0a2fd345bb6f70', 1, 1704067201418, '{"name":"wake"}', 'start', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251f98a82b61c0a2fd345bb6f70', 2, 1704067201422, '{"name":"open","lease":1}', 'open_stream', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251f98a82b61c0a2fd345bb6f70', 3, 1704067201422, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251f98a82b61c0a2fd345bb6f70', 4, 1704067201523, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251f98a82b61c0a2fd345bb6f70', 5, 1704067201627, '{"name":"call_tools","lease":1,"text":"{\"calls\":[{\"key\":\"018cc251f98a82b61c0a2fd345bb6f70-1-0\",\"id\":\"a\",\"name\":\"lookup\",\"arguments\":{\"order\":7}},{\"key\":\"018cc251f98a82b61c0a2fd345bb6f70-1-1\",\"id\":\"b\",\"name\":\"lookup\",\"arguments\":{\"order\":-1}}],\"reasoning\":[{\"text\":\"Look it up.\",\"metadata\":{\"signature\":\"abc\"}}]}","calls":[[true,false],[true,false]]}', 'act accept_call accept_call run run', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251f98a82b61c0a2fd345bb6f70', 6, 1704067201636, '{"name":"tool_ok","lease":2,"text":"{\"total\":12.5}","batch":1}', 'keep_acting store_result', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251f98a82b61c0a2fd345bb6f70', 7, 1704067201636, '{"name":"tool_error","lease":2,"text":"\"KeyError: -1\"","batch":1,"position":1}', 'next_step store_error', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251f98a82b61c0a2fd345bb6f70', 8, 1704067201646, '{"name":"open","lease":3}', 'open_stream', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251f98a82b61c0a2fd345bb6f70', 9, 1704067201646, '{"name":"chunk","lease":3,"text":"Done."}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251f98a82b61c0a2fd345bb6f70', 10, 1704067201646, '{"name":"finish","lease":3}', 'no_incident complete', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251f98a82b61c0a2fd345bb6f70', 11, 1704067201654, '{"name":"outcome_delivered","lease":3}', 'deliver_outcome', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251fb4e130ca66178610b60ba97', 1, 1704067201870, '{"name":"wake"}', 'start', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251fb4e130ca66178610b60ba97', 2, 1704067201874, '{"name":"open","lease":1}', 'open_stream', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251fb4e130ca66178610b60ba97', 3, 1704067201874, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251fb4e130ca66178610b60ba97', 4, 1704067201975, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251fb4e130ca66178610b60ba97', 5, 1704067202077, '{"name":"permanent_error","lease":1}', 'fail', 'cc18032fb91d', '{"error":"ValueError: no"}');
INSERT INTO journal VALUES ('018cc251fb4e130ca66178610b60ba97', 6, 1704067202084, '{"name":"outcome_delivered","lease":1}', 'deliver_outcome', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251fd01256c4f80738c47ac0df6', 1, 1704067202305, '{"name":"wake"}', 'start', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251fd01256c4f80738c47ac0df6', 2, 1704067202311, '{"name":"open","lease":1}', 'open_stream', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251fd01256c4f80738c47ac0df6', 3, 1704067202311, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251fd01256c4f80738c47ac0df6', 4, 1704067202413, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251fd01256c4f80738c47ac0df6', 5, 1704067202515, '{"name":"transient_error","lease":1}', 'plan_retry interrupt', 'cc18032fb91d', '{"error":"Transient: busy"}');
INSERT INTO journal VALUES ('018cc251fd01256c4f80738c47ac0df6', 6, 1704067202515, '{"name":"allow","lease":1,"delay_ms":8}', 'schedule back_off', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251fd01256c4f80738c47ac0df6', 7, 1704067202528, '{"name":"wake"}', 'attempt resume_retry', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251fd01256c4f80738c47ac0df6', 8, 1704067202536, '{"name":"open","lease":2}', 'open_stream', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251fd01256c4f80738c47ac0df6', 9, 1704067202536, '{"name":"chunk","lease":2,"text":"Nul \u0000, "}', 'replace_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251fd01256c4f80738c47ac0df6', 10, 1704067202637, '{"name":"chunk","lease":2,"text":"emoji \ud83c\udf89, "}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251fd01256c4f80738c47ac0df6', 11, 1704067202738, '{"name":"chunk","lease":2,"text":"the end."}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251fd01256c4f80738c47ac0df6', 12, 1704067202738, '{"name":"finish","lease":2}', 'resolve complete', 'cc18032fb91d', '{"tokens":[3,5]}');
INSERT INTO journal VALUES ('018cc251fd01256c4f80738c47ac0df6', 13, 1704067202744, '{"name":"outcome_delivered","lease":2}', 'deliver_outcome', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251ff8188f4322b28194e20ff5b', 1, 1704067202945, '{"name":"wake"}', 'start', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251ff8188f4322b28194e20ff5b', 2, 1704067202959, '{"name":"open","lease":1}', 'open_stream', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251ff8188f4322b28194e20ff5b', 3, 1704067202959, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251ff8188f4322b28194e20ff5b', 4, 1704067203052, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251ff8188f4322b28194e20ff5b', 5, 1704067203272, '{"name":"cancel"}', 'cancel', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc25200ceb2240b003148377ec06d', 1, 1704067203278, '{"name":"wake"}', 'start', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc251ff8188f4322b28194e20ff5b', 6, 1704067203283, '{"name":"outcome_delivered","lease":1}', 'deliver_outcome', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc25200ceb2240b003148377ec06d', 2, 1704067203283, '{"name":"open","lease":1}', 'open_stream', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc25200ceb2240b003148377ec06d', 3, 1704067203283, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc25200ceb2240b003148377ec06d', 4, 1704067203383, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc25200ceb2240b003148377ec06d', 5, 1704067203605, '{"name":"supersede","by":"018cc252021514848b4f02efcaa3271e","newer_message":true}', 'supersede', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc252021514848b4f02efcaa3271e', 1, 1704067203605, '{"name":"wake"}', 'start', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc252021514848b4f02efcaa3271e', 2, 1704067203615, '{"name":"open","lease":1}', 'open_stream', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc252021514848b4f02efcaa3271e', 3, 1704067203615, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc25200ceb2240b003148377ec06d', 6, 1704067203615, '{"name":"outcome_delivered","lease":1}', 'deliver_outcome', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc252021514848b4f02efcaa3271e', 4, 1704067203715, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc252021514848b4f02efcaa3271e', 5, 1704067203816, '{"name":"chunk","lease":1,"text":"the end."}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc252021514848b4f02efcaa3271e', 6, 1704067203816, '{"name":"finish","lease":1}', 'no_incident complete', 'cc18032fb91d', '{"tokens":[3,5]}');
INSERT INTO journal VALUES ('018cc252021514848b4f02efcaa3271e', 7, 1704067203823, '{"name":"outcome_delivered","lease":1}', 'deliver_outcome', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc25203cbf77f4a2877e26e083c65', 1, 1704067204043, '{"name":"wake"}', 'start', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc25203cbf77f4a2877e26e083c65', 2, 1704067204047, '{"name":"open","lease":1}', 'open_stream', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc25203cbf77f4a2877e26e083c65', 3, 1704067204047, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc25203cbf77f4a2877e26e083c65', 4, 1704067204149, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc25203cbf77f4a2877e26e083c65', 5, 1704067204250, '{"name":"chunk","lease":1,"text":"the end."}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc25203cbf77f4a2877e26e083c65', 6, 1704067204250, '{"name":"finish","lease":1}', 'no_incident complete', 'cc18032fb91d', '{"tokens":[3,5]}');
INSERT INTO journal VALUES ('018cc25203cbf77f4a2877e26e083c65', 7, 1704067204257, '{"name":"outcome_delivered","lease":1}', 'deliver_outcome', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc252057c3ae8955b438abc359645', 1, 1704067204476, '{"name":"wake"}', 'start', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc252057c3ae8955b438abc359645', 2, 1704067204484, '{"name":"open","lease":1}', 'open_stream', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc252057c3ae8955b438abc359645', 3, 1704067204484, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc252057c3ae8955b438abc359645', 4, 1704067204585, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc252057c3ae8955b438abc359645', 5, 1704067204685, '{"name":"chunk","lease":1,"text":"the end."}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc252057c3ae8955b438abc359645', 6, 1704067204685, '{"name":"finish","lease":1}', 'no_incident complete', 'cc18032fb91d', '{"tokens":[3,5]}');
INSERT INTO journal VALUES ('018cc252057c3ae8955b438abc359645', 7, 1704067204691, '{"name":"outcome_delivered","lease":1}', 'deliver_outcome', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc252072d09efdbdcea09d7c62e3e', 1, 1704067204909, '{"name":"wake"}', 'start', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc252072d09efdbdcea09d7c62e3e', 2, 1704067204915, '{"name":"open","lease":1}', 'open_stream', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc252072d09efdbdcea09d7c62e3e', 3, 1704067204915, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc252072d09efdbdcea09d7c62e3e', 4, 1704067205015, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc252072d09efdbdcea09d7c62e3e', 5, 1704067205116, '{"name":"call_tools","lease":1,"text":"{\"calls\":[{\"key\":\"018cc252072d09efdbdcea09d7c62e3e-1-0\",\"id\":\"a\",\"name\":\"refund\",\"arguments\":{\"order\":7}}],\"reasoning\":[]}","calls":[[false,true]]}', 'ask ask_approval', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc25208cd9f169dad7e49ab458558', 1, 1704067205325, '{"name":"wake"}', 'start', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc25208cd9f169dad7e49ab458558', 2, 1704067205331, '{"name":"open","lease":1}', 'open_stream', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc25208cd9f169dad7e49ab458558', 3, 1704067205331, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc25208cd9f169dad7e49ab458558', 4, 1704067205432, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc25208cd9f169dad7e49ab458558', 5, 1704067205535, '{"name":"chunk","lease":1,"text":"the end."}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc25208cd9f169dad7e49ab458558', 6, 1704067205535, '{"name":"finish","lease":1}', 'no_incident complete', 'cc18032fb91d', '{"tokens":[3,5]}');
INSERT INTO journal VALUES ('018cc2520a817875ff758de1df623b87', 1, 1704067205761, '{"name":"wake"}', 'start', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc2520a817875ff758de1df623b87', 2, 1704067205766, '{"name":"open","lease":1}', 'open_stream', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc2520a817875ff758de1df623b87', 3, 1704067205766, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc2520a817875ff758de1df623b87', 4, 1704067205866, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc2520bc2e714bcbceff8cd9c7ac2', 1, 1704067206082, '{"name":"wake"}', 'start', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc2520bc2e714bcbceff8cd9c7ac2', 2, 1704067206087, '{"name":"open","lease":1}', 'open_stream', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc2520bc2e714bcbceff8cd9c7ac2', 3, 1704067206087, '{"name":"chunk","lease":1,"text":"Nul \u0000, "}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc2520bc2e714bcbceff8cd9c7ac2', 4, 1704067206188, '{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}', 'add_text', 'cc18032fb91d', NULL);
INSERT INTO journal VALUES ('018cc2520bc2e714bcbceff8cd9c7ac2', 5, 1704067206289, '{"name":"call_tools","lease":1,"text":"{\"calls\":[{\"key\":\"018cc2520bc2e714bcbceff8cd9c7ac2-1-0\",\"id\":\"a\",\"name\":\"charge\",\"arguments\":{\"order\":7}}],\"reasoning\":[]}","calls":[[false,false]]}', 'act accept_call run', 'cc18032fb91d', NULL);
INSERT INTO messages VALUES ('018cc251f45ae81d2e5b3f95c350506a', '\x7072756e6564', 'null');
INSERT INTO messages VALUES ('018cc251f624287d2f245ddd11ddebe9', '\x636f6d706c65746564', '{"user":"Zo\u00eb","tags":[1,null]}');
INSERT INTO messages VALUES ('018cc251f7d76da54a4f9cc4679acfa5', '\x6f6464200020f09f8e89', 'null');
INSERT INTO messages VALUES ('018cc251f98a82b61c0a2fd345bb6f70', '\x746f6f6c73', 'null');
INSERT INTO messages VALUES ('018cc251fb4e130ca66178610b60ba97', '\x6661696c6564', 'null');
INSERT INTO messages VALUES ('018cc251fd01256c4f80738c47ac0df6', '\x7265636f7665726564', 'null');
INSERT INTO messages VALUES ('018cc251ff8188f4322b28194e20ff5b', '\x63616e63656c6c6564', 'null');
INSERT INTO messages VALUES ('018cc25200ceb2240b003148377ec06d', '\x73757065727365646564', 'null');
INSERT INTO messages VALUES ('018cc252021514848b4f02efcaa3271e', '\x7375706572736564696e67', 'null');
INSERT INTO messages VALUES ('018cc25203cbf77f4a2877e26e083c65', '\x7265706c61636564', 'null');
INSERT INTO messages VALUES ('018cc252057c3ae8955b438abc359645', '\x7265706c6163696e67', 'null');
INSERT INTO messages VALUES ('018cc252072d09efdbdcea09d7c62e3e', '\x77616974696e67', 'null');
INSERT INTO messages VALUES ('018cc25208cd9f169dad7e49ab458558', '\x6f776564', 'null');
INSERT INTO messages VALUES ('018cc2520a817875ff758de1df623b87', '\x6b696c6c656420696e207468652074657874', 'null');
INSERT INTO messages VALUES ('018cc2520bc2e714bcbceff8cd9c7ac2', '\x6b696c6c656420696e206120746f6f6c', 'null');
INSERT INTO messages VALUES ('018cc2520d675fdd895d5f8f25851eff', '\x717565756564', 'null');
INSERT INTO setups VALUES ('cc18032fb91d', 'default', 'd0e5c0a213e8', '{"max_attempts":10,"max_recoveries":50,"no_progress_timeout_ms":300000,"max_recovery_work":1000,"max_oom_retries":3,"debounce_ms":0,"stall_timeout_ms":120000,"retry_delay_ms":10,"lease_ms":15000,"max_steps":25,"continue_partial":false}');
INSERT INTO turnproof_version VALUES (1);
INSERT INTO turns VALUES ('018cc251f45ae81d2e5b3f95c350506a', '\x63686174', 1, '\x7072756e6564', '{"version":1,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067200090,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067200317, NULL, 1704067200090, NULL, 1, false, false, false, true, 7, 5, 2023576802, '', 0, 3, 5, '\x4e756c20002c20656d6f6a6920f09f8e892c2074686520656e642e', NULL);
INSERT INTO turns VALUES ('018cc251f624287d2f245ddd11ddebe9', '\x63686174', 2, '\x636f6d706c65746564', '{"version":1,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067200548,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067200756, NULL, 1704067200548, NULL, 1, false, false, false, false, 7, 5, 3008522560, '', 0, 3, 5, '\x4e756c20002c20656d6f6a6920f09f8e892c2074686520656e642e', NULL);
INSERT INTO turns VALUES ('018cc251f98a82b61c0a2fd345bb6f70', '\x746f6f6c73', 1, '\x746f6f6c73', '{"version":1,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067201418,"leased":false,"lease":3,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":2,"started_at_ms":0,"batches":1,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067201646, NULL, 1704067201418, NULL, 1, false, false, false, false, 11, 12, 1889521354, '', 0, 0, 0, '\x4e756c20002c20656d6f6a6920f09f8e892c20446f6e652e', '[{"calls":[{"key":"018cc251f98a82b61c0a2fd345bb6f70-1-0","id":"a","name":"lookup","arguments":{"order":7},"status":"ok","reason":null,"result":{"total":12.5}},{"key":"018cc251f98a82b61c0a2fd345bb6f70-1-1","id":"b","name":"lookup","arguments":{"order":-1},"status":"error","reason":"tool_error","result":"KeyError: -1"}],"reasoning":[{"text":"Look it up.","metadata":{"signature":"abc"}}],"text":"Nul \u0000, emoji \ud83c\udf89, "}]');
INSERT INTO turns VALUES ('018cc251f7d76da54a4f9cc4679acfa5', '\x63686174', 3, '\x6f6464200020f09f8e89', '{"version":1,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067200983,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067201194, NULL, 1704067200983, NULL, 1, false, false, false, false, 7, 5, 1009260173, '', 0, 3, 5, '\x4e756c20002c20656d6f6a6920f09f8e892c2074686520656e642e', NULL);
INSERT INTO turns VALUES ('018cc251fb4e130ca66178610b60ba97', '\x6661696c6564', 1, '\x6661696c6564', '{"version":1,"state":"failed","incident":"none","reason":"model_error","superseded_by":"","accepted_at_ms":1704067201870,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067202077, NULL, 1704067201870, NULL, 1, false, false, false, false, 6, 4, 2408991360, '', 0, 0, 0, '\x4e756c20002c20656d6f6a6920f09f8e892c20', NULL);
INSERT INTO turns VALUES ('018cc251fd01256c4f80738c47ac0df6', '\x7265636f7665726564', 1, '\x7265636f7665726564', '{"version":1,"state":"completed","incident":"completed","reason":"","superseded_by":"","accepted_at_ms":1704067202305,"leased":false,"lease":2,"duty":"none","due_at_ms":0,"kind":"retry","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":1,"recoveries":1,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":8,"first_seen_at_ms":1704067202515,"last_attempt_at_ms":1704067202515}', false, 1704067202738, NULL, 1704067202305, NULL, 1, false, false, false, false, 13, 10, 1060129813, 'transient_error', 0, 3, 5, '\x4e756c20002c20656d6f6a6920f09f8e892c2074686520656e642e', NULL);
INSERT INTO turns VALUES ('018cc251ff8188f4322b28194e20ff5b', '\x63616e63656c6c6564', 1, '\x63616e63656c6c6564', '{"version":1,"state":"cancelled","incident":"none","reason":"user_cancelled","superseded_by":"","accepted_at_ms":1704067202945,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067203272, NULL, 1704067202945, NULL, 1, false, false, false, false, 6, 4, 2269170992, '', 0, 0, 0, '\x4e756c20002c20656d6f6a6920f09f8e892c20', NULL);
INSERT INTO turns VALUES ('018cc25200ceb2240b003148377ec06d', '\x73757065727365646564', 1, '\x73757065727365646564', '{"version":1,"state":"superseded","incident":"none","reason":"conversation_changed","superseded_by":"018cc252021514848b4f02efcaa3271e","accepted_at_ms":1704067203278,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067203605, NULL, 1704067203278, NULL, 1, false, false, false, false, 6, 4, 2696536143, '', 0, 0, 0, '\x4e756c20002c20656d6f6a6920f09f8e892c20', NULL);
INSERT INTO turns VALUES ('018cc252021514848b4f02efcaa3271e', '\x73757065727365646564', 2, '\x7375706572736564696e67', '{"version":1,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067203605,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067203816, NULL, 1704067203605, NULL, 1, false, false, false, false, 7, 5, 249916085, '', 0, 3, 5, '\x4e756c20002c20656d6f6a6920f09f8e892c2074686520656e642e', NULL);
INSERT INTO turns VALUES ('018cc25203cbf77f4a2877e26e083c65', '\x7265706c61636564', 1, '\x7265706c61636564', '{"version":1,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067204043,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067204250, NULL, 1704067204043, NULL, 1, false, true, true, false, 7, 5, 2105625276, '', 0, 3, 5, '\x4e756c20002c20656d6f6a6920f09f8e892c2074686520656e642e', NULL);
INSERT INTO turns VALUES ('018cc25208cd9f169dad7e49ab458558', '\x6f776564', 1, '\x6f776564', '{"version":1,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067205325,"leased":false,"lease":1,"duty":"announce","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067205535, NULL, 1704067205325, 'c313651cfe03b0bf', 0, false, false, false, false, 6, 5, 1304862959, '', 0, 3, 5, '\x4e756c20002c20656d6f6a6920f09f8e892c2074686520656e642e', NULL);
INSERT INTO turns VALUES ('018cc252072d09efdbdcea09d7c62e3e', '\x77616974696e67', 1, '\x77616974696e67', '{"version":1,"state":"waiting","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067204909,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":false,"added_text":false,"progress":0,"started_at_ms":0,"batches":1,"calls":[[false,true,"awaiting_approval",""]],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, NULL, NULL, 1704067204909, NULL, 3, false, false, false, false, 5, 6, 2202681515, '', 0, 0, 0, NULL, NULL);
INSERT INTO turns VALUES ('018cc252057c3ae8955b438abc359645', '\x7265706c61636564', 2, '\x7265706c6163696e67', '{"version":1,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067204476,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, 1704067204685, NULL, 1704067204476, NULL, 1, false, false, false, false, 7, 5, 1132293399, '', 0, 3, 5, '\x4e756c20002c20656d6f6a6920f09f8e892c2074686520656e642e', NULL);
INSERT INTO turns VALUES ('018cc2520a817875ff758de1df623b87', '\x6b696c6c656420696e207468652074657874', 1, '\x6b696c6c656420696e207468652074657874', '{"version":1,"state":"streaming","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067205761,"leased":true,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":1704067205761,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', true, NULL, NULL, 1704067205761, 'c313651cfe03b0bf', 2, false, false, false, false, 4, 3, 1183884865, '', 0, 0, 0, NULL, NULL);
INSERT INTO turns VALUES ('018cc2520bc2e714bcbceff8cd9c7ac2', '\x6b696c6c656420696e206120746f6f6c', 1, '\x6b696c6c656420696e206120746f6f6c', '{"version":1,"state":"acting","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067206082,"leased":true,"lease":2,"duty":"none","due_at_ms":0,"kind":"first","has_text":false,"added_text":false,"progress":0,"started_at_ms":1704067206289,"batches":1,"calls":[[false,false,"running",""]],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', true, NULL, NULL, 1704067206082, 'c313651cfe03b0bf', 0, false, true, false, false, 5, 6, 4034794580, '', 0, 0, 0, NULL, NULL);
INSERT INTO turns VALUES ('018cc2520d675fdd895d5f8f25851eff', '\x6b696c6c656420696e206120746f6f6c', 2, '\x717565756564', '{"version":1,"state":"queued","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067206503,"leased":false,"lease":0,"duty":"start","due_at_ms":0,"kind":"first","has_text":false,"added_text":false,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}', false, NULL, NULL, 1704067206503, NULL, 0, true, false, false, false, 0, 0, 2842557233, '', 0, 0, 0, NULL, NULL);
INSERT INTO workers VALUES ('c313651cfe03b0bf', 1704067218990);
ALTER TABLE ONLY frames
    ADD CONSTRAINT frames_pkey PRIMARY KEY (turn, seq);
ALTER TABLE ONLY hooks
    ADD CONSTRAINT hooks_pkey PRIMARY KEY (name);
ALTER TABLE ONLY journal
    ADD CONSTRAINT journal_pkey PRIMARY KEY (turn, step);
ALTER TABLE ONLY messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (turn);
ALTER TABLE ONLY setups
    ADD CONSTRAINT setups_pkey PRIMARY KEY (id);
ALTER TABLE ONLY turns
    ADD CONSTRAINT turns_pkey PRIMARY KEY (id);
ALTER TABLE ONLY workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);
CREATE INDEX due_turns ON turns USING btree (lane, due_at_ms) WHERE (lane IS NOT NULL);
CREATE UNIQUE INDEX one_running_turn ON turns USING btree (conversation) WHERE running;
CREATE UNIQUE INDEX one_turn_for_a_key ON turns USING btree (conversation, key) WHERE (key IS NOT NULL);
CREATE INDEX owned_turns ON turns USING btree (owner) WHERE (owner IS NOT NULL);
CREATE INDEX prunable_turns ON turns USING btree (ended_at_ms) WHERE ((ended_at_ms IS NOT NULL) AND (NOT pruned));
CREATE UNIQUE INDEX turns_in_order ON turns USING btree (conversation, "position");
CREATE INDEX unended_turns ON turns USING btree (conversation, "position") WHERE (ended_at_ms IS NULL);
