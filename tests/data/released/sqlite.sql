PRAGMA application_id = 1416983150;
PRAGMA user_version = 1;
PRAGMA journal_mode = wal;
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
INSERT INTO "frames" VALUES('018cc251f5b22b2eedf04dc2435443b8',1,'status',X'',0,'running',NULL);
INSERT INTO "frames" VALUES('018cc251f5b22b2eedf04dc2435443b8',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc251f5b22b2eedf04dc2435443b8',3,'text',X'656D6F6A6920F09F8E892C20',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc251f5b22b2eedf04dc2435443b8',4,'text',X'74686520656E642E',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc251f5b22b2eedf04dc2435443b8',5,'end',X'',0,'completed',NULL);
INSERT INTO "frames" VALUES('018cc251f74f37971c4dbc7c1f8eefc3',1,'status',X'',0,'running',NULL);
INSERT INTO "frames" VALUES('018cc251f74f37971c4dbc7c1f8eefc3',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc251f74f37971c4dbc7c1f8eefc3',3,'text',X'656D6F6A6920F09F8E892C20',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc251f74f37971c4dbc7c1f8eefc3',4,'text',X'74686520656E642E',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc251f74f37971c4dbc7c1f8eefc3',5,'end',X'',0,'completed',NULL);
INSERT INTO "frames" VALUES('018cc251f8eee8bfaadca026e8bb328d',1,'status',X'',0,'running',NULL);
INSERT INTO "frames" VALUES('018cc251f8eee8bfaadca026e8bb328d',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc251f8eee8bfaadca026e8bb328d',3,'text',X'656D6F6A6920F09F8E892C20',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc251f8eee8bfaadca026e8bb328d',4,'step',X'7B2263616C6C73223A205B7B226B6579223A202230313863633235316638656565386266616164636130323665386262333238642D312D30222C20226964223A202261222C20226E616D65223A20226C6F6F6B7570222C2022617267756D656E7473223A207B226F72646572223A20377D7D2C207B226B6579223A202230313863633235316638656565386266616164636130323665386262333238642D312D31222C20226964223A202262222C20226E616D65223A20226C6F6F6B7570222C2022617267756D656E7473223A207B226F72646572223A202D317D7D5D2C2022726561736F6E696E67223A205B7B2274657874223A20224C6F6F6B2069742075702E222C20226D65746164617461223A207B227369676E6174757265223A2022616263227D7D5D7D',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc251f8eee8bfaadca026e8bb328d',5,'call',X'7B226B6579223A202230313863633235316638656565386266616164636130323665386262333238642D312D30222C2022737461747573223A2022726571756573746564222C2022726561736F6E223A206E756C6C2C2022726573756C74223A206E756C6C7D',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc251f8eee8bfaadca026e8bb328d',6,'call',X'7B226B6579223A202230313863633235316638656565386266616164636130323665386262333238642D312D31222C2022737461747573223A2022726571756573746564222C2022726561736F6E223A206E756C6C2C2022726573756C74223A206E756C6C7D',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc251f8eee8bfaadca026e8bb328d',7,'call',X'7B226B6579223A202230313863633235316638656565386266616164636130323665386262333238642D312D30222C2022737461747573223A202272756E6E696E67222C2022726561736F6E223A206E756C6C2C2022726573756C74223A206E756C6C7D',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc251f8eee8bfaadca026e8bb328d',8,'call',X'7B226B6579223A202230313863633235316638656565386266616164636130323665386262333238642D312D31222C2022737461747573223A202272756E6E696E67222C2022726561736F6E223A206E756C6C2C2022726573756C74223A206E756C6C7D',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc251f8eee8bfaadca026e8bb328d',9,'call',X'7B226B6579223A202230313863633235316638656565386266616164636130323665386262333238642D312D30222C2022737461747573223A20226F6B222C2022726561736F6E223A206E756C6C2C2022726573756C74223A207B22746F74616C223A2031322E357D7D',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc251f8eee8bfaadca026e8bb328d',10,'call',X'7B226B6579223A202230313863633235316638656565386266616164636130323665386262333238642D312D31222C2022737461747573223A20226572726F72222C2022726561736F6E223A2022746F6F6C5F6572726F72222C2022726573756C74223A20224B65794572726F723A202D31227D',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc251f8eee8bfaadca026e8bb328d',11,'text',X'446F6E652E',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc251f8eee8bfaadca026e8bb328d',12,'end',X'',0,'completed',NULL);
INSERT INTO "frames" VALUES('018cc251faa3c86a3eb1cb58bdbeacef',1,'status',X'',0,'running',NULL);
INSERT INTO "frames" VALUES('018cc251faa3c86a3eb1cb58bdbeacef',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc251faa3c86a3eb1cb58bdbeacef',3,'text',X'656D6F6A6920F09F8E892C20',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc251faa3c86a3eb1cb58bdbeacef',4,'end',X'',0,'failed','model_error');
INSERT INTO "frames" VALUES('018cc251fc4200b9004990b0c5899120',1,'status',X'',0,'running',NULL);
INSERT INTO "frames" VALUES('018cc251fc4200b9004990b0c5899120',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc251fc4200b9004990b0c5899120',3,'text',X'656D6F6A6920F09F8E892C20',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc251fc4200b9004990b0c5899120',4,'status',X'',0,'recovering',NULL);
INSERT INTO "frames" VALUES('018cc251fc4200b9004990b0c5899120',5,'status',X'',0,'running',NULL);
INSERT INTO "frames" VALUES('018cc251fc4200b9004990b0c5899120',6,'reset',X'',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc251fc4200b9004990b0c5899120',7,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc251fc4200b9004990b0c5899120',8,'text',X'656D6F6A6920F09F8E892C20',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc251fc4200b9004990b0c5899120',9,'text',X'74686520656E642E',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc251fc4200b9004990b0c5899120',10,'end',X'',0,'completed',NULL);
INSERT INTO "frames" VALUES('018cc251fec051168a67c0eb4b63a327',1,'status',X'',0,'running',NULL);
INSERT INTO "frames" VALUES('018cc251fec051168a67c0eb4b63a327',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc251fec051168a67c0eb4b63a327',3,'text',X'656D6F6A6920F09F8E892C20',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc251fec051168a67c0eb4b63a327',4,'end',X'',0,'cancelled','user_cancelled');
INSERT INTO "frames" VALUES('018cc251fffe7d2d4b9e6f1fe022e754',1,'status',X'',0,'running',NULL);
INSERT INTO "frames" VALUES('018cc251fffe7d2d4b9e6f1fe022e754',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc251fffe7d2d4b9e6f1fe022e754',3,'text',X'656D6F6A6920F09F8E892C20',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc251fffe7d2d4b9e6f1fe022e754',4,'end',X'',0,'superseded','conversation_changed');
INSERT INTO "frames" VALUES('018cc2520137077e4983028e9a411050',1,'status',X'',0,'running',NULL);
INSERT INTO "frames" VALUES('018cc2520137077e4983028e9a411050',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc2520137077e4983028e9a411050',3,'text',X'656D6F6A6920F09F8E892C20',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc2520137077e4983028e9a411050',4,'text',X'74686520656E642E',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc2520137077e4983028e9a411050',5,'end',X'',0,'completed',NULL);
INSERT INTO "frames" VALUES('018cc25202d381961df198b5e55c65b4',1,'status',X'',0,'running',NULL);
INSERT INTO "frames" VALUES('018cc25202d381961df198b5e55c65b4',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc25202d381961df198b5e55c65b4',3,'text',X'656D6F6A6920F09F8E892C20',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc25202d381961df198b5e55c65b4',4,'text',X'74686520656E642E',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc25202d381961df198b5e55c65b4',5,'end',X'',0,'completed',NULL);
INSERT INTO "frames" VALUES('018cc252046f2f5730883d08ae1b5040',1,'status',X'',0,'running',NULL);
INSERT INTO "frames" VALUES('018cc252046f2f5730883d08ae1b5040',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc252046f2f5730883d08ae1b5040',3,'text',X'656D6F6A6920F09F8E892C20',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc252046f2f5730883d08ae1b5040',4,'text',X'74686520656E642E',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc252046f2f5730883d08ae1b5040',5,'end',X'',0,'completed',NULL);
INSERT INTO "frames" VALUES('018cc252060ca2eedc8815c66bb2739d',1,'status',X'',0,'running',NULL);
INSERT INTO "frames" VALUES('018cc252060ca2eedc8815c66bb2739d',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc252060ca2eedc8815c66bb2739d',3,'text',X'656D6F6A6920F09F8E892C20',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc252060ca2eedc8815c66bb2739d',4,'step',X'7B2263616C6C73223A205B7B226B6579223A202230313863633235323036306361326565646338383135633636626232373339642D312D30222C20226964223A202261222C20226E616D65223A2022726566756E64222C2022617267756D656E7473223A207B226F72646572223A20377D7D5D2C2022726561736F6E696E67223A205B5D7D',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc252060ca2eedc8815c66bb2739d',5,'call',X'7B226B6579223A202230313863633235323036306361326565646338383135633636626232373339642D312D30222C2022737461747573223A20226177616974696E675F617070726F76616C222C2022726561736F6E223A206E756C6C2C2022726573756C74223A206E756C6C7D',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc252060ca2eedc8815c66bb2739d',6,'status',X'',0,'waiting',NULL);
INSERT INTO "frames" VALUES('018cc25207b587a6cd246c0baff735e0',1,'status',X'',0,'running',NULL);
INSERT INTO "frames" VALUES('018cc25207b587a6cd246c0baff735e0',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc25207b587a6cd246c0baff735e0',3,'text',X'656D6F6A6920F09F8E892C20',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc25207b587a6cd246c0baff735e0',4,'text',X'74686520656E642E',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc25207b587a6cd246c0baff735e0',5,'end',X'',0,'completed',NULL);
INSERT INTO "frames" VALUES('018cc2520950721879cc539665645210',1,'status',X'',0,'running',NULL);
INSERT INTO "frames" VALUES('018cc2520950721879cc539665645210',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc2520950721879cc539665645210',3,'text',X'656D6F6A6920F09F8E892C20',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc2520a876dec1a907d01e511099d',1,'status',X'',0,'running',NULL);
INSERT INTO "frames" VALUES('018cc2520a876dec1a907d01e511099d',2,'text',X'4E756C20002C20',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc2520a876dec1a907d01e511099d',3,'text',X'656D6F6A6920F09F8E892C20',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc2520a876dec1a907d01e511099d',4,'step',X'7B2263616C6C73223A205B7B226B6579223A202230313863633235323061383736646563316139303764303165353131303939642D312D30222C20226964223A202261222C20226E616D65223A2022636861726765222C2022617267756D656E7473223A207B226F72646572223A20377D7D5D2C2022726561736F6E696E67223A205B5D7D',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc2520a876dec1a907d01e511099d',5,'call',X'7B226B6579223A202230313863633235323061383736646563316139303764303165353131303939642D312D30222C2022737461747573223A2022726571756573746564222C2022726561736F6E223A206E756C6C2C2022726573756C74223A206E756C6C7D',0,NULL,NULL);
INSERT INTO "frames" VALUES('018cc2520a876dec1a907d01e511099d',6,'call',X'7B226B6579223A202230313863633235323061383736646563316139303764303165353131303939642D312D30222C2022737461747573223A202272756E6E696E67222C2022726561736F6E223A206E756C6C2C2022726573756C74223A206E756C6C7D',0,NULL,NULL);
CREATE TABLE hooks (name TEXT PRIMARY KEY);
INSERT INTO "hooks" VALUES('on_outcome');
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
INSERT INTO "journal" VALUES('018cc251f5b22b2eedf04dc2435443b8',1,1704067200434,'{"name":"wake"}','start','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251f5b22b2eedf04dc2435443b8',2,1704067200437,'{"name":"open","lease":1}','open_stream','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251f5b22b2eedf04dc2435443b8',3,1704067200437,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251f5b22b2eedf04dc2435443b8',4,1704067200538,'{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251f5b22b2eedf04dc2435443b8',5,1704067200639,'{"name":"chunk","lease":1,"text":"the end."}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251f5b22b2eedf04dc2435443b8',6,1704067200639,'{"name":"finish","lease":1}','no_incident complete','cc18032fb91d','{"tokens":[3,5]}');
INSERT INTO "journal" VALUES('018cc251f5b22b2eedf04dc2435443b8',7,1704067200642,'{"name":"outcome_delivered","lease":1}','deliver_outcome','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251f74f37971c4dbc7c1f8eefc3',1,1704067200847,'{"name":"wake"}','start','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251f74f37971c4dbc7c1f8eefc3',2,1704067200851,'{"name":"open","lease":1}','open_stream','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251f74f37971c4dbc7c1f8eefc3',3,1704067200851,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251f74f37971c4dbc7c1f8eefc3',4,1704067200952,'{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251f74f37971c4dbc7c1f8eefc3',5,1704067201053,'{"name":"chunk","lease":1,"text":"the end."}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251f74f37971c4dbc7c1f8eefc3',6,1704067201053,'{"name":"finish","lease":1}','no_incident complete','cc18032fb91d','{"tokens":[3,5]}');
INSERT INTO "journal" VALUES('018cc251f74f37971c4dbc7c1f8eefc3',7,1704067201057,'{"name":"outcome_delivered","lease":1}','deliver_outcome','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251f8eee8bfaadca026e8bb328d',1,1704067201262,'{"name":"wake"}','start','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251f8eee8bfaadca026e8bb328d',2,1704067201265,'{"name":"open","lease":1}','open_stream','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251f8eee8bfaadca026e8bb328d',3,1704067201265,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251f8eee8bfaadca026e8bb328d',4,1704067201366,'{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251f8eee8bfaadca026e8bb328d',5,1704067201467,'{"name":"call_tools","lease":1,"text":"{\"calls\":[{\"key\":\"018cc251f8eee8bfaadca026e8bb328d-1-0\",\"id\":\"a\",\"name\":\"lookup\",\"arguments\":{\"order\":7}},{\"key\":\"018cc251f8eee8bfaadca026e8bb328d-1-1\",\"id\":\"b\",\"name\":\"lookup\",\"arguments\":{\"order\":-1}}],\"reasoning\":[{\"text\":\"Look it up.\",\"metadata\":{\"signature\":\"abc\"}}]}","calls":[[true,false],[true,false]]}','act accept_call accept_call run run','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251f8eee8bfaadca026e8bb328d',6,1704067201474,'{"name":"tool_ok","lease":2,"text":"{\"total\":12.5}","batch":1}','keep_acting store_result','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251f8eee8bfaadca026e8bb328d',7,1704067201474,'{"name":"tool_error","lease":2,"text":"\"KeyError: -1\"","batch":1,"position":1}','next_step store_error','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251f8eee8bfaadca026e8bb328d',8,1704067201477,'{"name":"open","lease":3}','open_stream','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251f8eee8bfaadca026e8bb328d',9,1704067201477,'{"name":"chunk","lease":3,"text":"Done."}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251f8eee8bfaadca026e8bb328d',10,1704067201477,'{"name":"finish","lease":3}','no_incident complete','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251f8eee8bfaadca026e8bb328d',11,1704067201480,'{"name":"outcome_delivered","lease":3}','deliver_outcome','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251faa3c86a3eb1cb58bdbeacef',1,1704067201699,'{"name":"wake"}','start','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251faa3c86a3eb1cb58bdbeacef',2,1704067201703,'{"name":"open","lease":1}','open_stream','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251faa3c86a3eb1cb58bdbeacef',3,1704067201703,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251faa3c86a3eb1cb58bdbeacef',4,1704067201803,'{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251faa3c86a3eb1cb58bdbeacef',5,1704067201906,'{"name":"permanent_error","lease":1}','fail','cc18032fb91d','{"error":"ValueError: no"}');
INSERT INTO "journal" VALUES('018cc251faa3c86a3eb1cb58bdbeacef',6,1704067201909,'{"name":"outcome_delivered","lease":1}','deliver_outcome','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251fc4200b9004990b0c5899120',1,1704067202114,'{"name":"wake"}','start','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251fc4200b9004990b0c5899120',2,1704067202117,'{"name":"open","lease":1}','open_stream','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251fc4200b9004990b0c5899120',3,1704067202117,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251fc4200b9004990b0c5899120',4,1704067202219,'{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251fc4200b9004990b0c5899120',5,1704067202321,'{"name":"transient_error","lease":1}','plan_retry interrupt','cc18032fb91d','{"error":"Transient: busy"}');
INSERT INTO "journal" VALUES('018cc251fc4200b9004990b0c5899120',6,1704067202321,'{"name":"allow","lease":1,"delay_ms":10}','schedule back_off','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251fc4200b9004990b0c5899120',7,1704067202336,'{"name":"wake"}','attempt resume_retry','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251fc4200b9004990b0c5899120',8,1704067202339,'{"name":"open","lease":2}','open_stream','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251fc4200b9004990b0c5899120',9,1704067202339,'{"name":"chunk","lease":2,"text":"Nul \u0000, "}','replace_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251fc4200b9004990b0c5899120',10,1704067202440,'{"name":"chunk","lease":2,"text":"emoji \ud83c\udf89, "}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251fc4200b9004990b0c5899120',11,1704067202541,'{"name":"chunk","lease":2,"text":"the end."}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251fc4200b9004990b0c5899120',12,1704067202541,'{"name":"finish","lease":2}','resolve complete','cc18032fb91d','{"tokens":[3,5]}');
INSERT INTO "journal" VALUES('018cc251fc4200b9004990b0c5899120',13,1704067202544,'{"name":"outcome_delivered","lease":2}','deliver_outcome','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251fec051168a67c0eb4b63a327',1,1704067202752,'{"name":"wake"}','start','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251fec051168a67c0eb4b63a327',2,1704067202756,'{"name":"open","lease":1}','open_stream','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251fec051168a67c0eb4b63a327',3,1704067202756,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251fec051168a67c0eb4b63a327',4,1704067202857,'{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251fec051168a67c0eb4b63a327',5,1704067203066,'{"name":"cancel"}','cancel','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251fec051168a67c0eb4b63a327',6,1704067203073,'{"name":"outcome_delivered","lease":1}','deliver_outcome','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251fffe7d2d4b9e6f1fe022e754',1,1704067203070,'{"name":"wake"}','start','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251fffe7d2d4b9e6f1fe022e754',2,1704067203073,'{"name":"open","lease":1}','open_stream','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251fffe7d2d4b9e6f1fe022e754',3,1704067203073,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251fffe7d2d4b9e6f1fe022e754',4,1704067203173,'{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251fffe7d2d4b9e6f1fe022e754',5,1704067203383,'{"name":"supersede","by":"018cc2520137077e4983028e9a411050","newer_message":true}','supersede','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc251fffe7d2d4b9e6f1fe022e754',6,1704067203388,'{"name":"outcome_delivered","lease":1}','deliver_outcome','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc2520137077e4983028e9a411050',1,1704067203383,'{"name":"wake"}','start','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc2520137077e4983028e9a411050',2,1704067203388,'{"name":"open","lease":1}','open_stream','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc2520137077e4983028e9a411050',3,1704067203388,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc2520137077e4983028e9a411050',4,1704067203489,'{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc2520137077e4983028e9a411050',5,1704067203589,'{"name":"chunk","lease":1,"text":"the end."}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc2520137077e4983028e9a411050',6,1704067203589,'{"name":"finish","lease":1}','no_incident complete','cc18032fb91d','{"tokens":[3,5]}');
INSERT INTO "journal" VALUES('018cc2520137077e4983028e9a411050',7,1704067203593,'{"name":"outcome_delivered","lease":1}','deliver_outcome','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc25202d381961df198b5e55c65b4',1,1704067203795,'{"name":"wake"}','start','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc25202d381961df198b5e55c65b4',2,1704067203798,'{"name":"open","lease":1}','open_stream','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc25202d381961df198b5e55c65b4',3,1704067203798,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc25202d381961df198b5e55c65b4',4,1704067203901,'{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc25202d381961df198b5e55c65b4',5,1704067204002,'{"name":"chunk","lease":1,"text":"the end."}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc25202d381961df198b5e55c65b4',6,1704067204002,'{"name":"finish","lease":1}','no_incident complete','cc18032fb91d','{"tokens":[3,5]}');
INSERT INTO "journal" VALUES('018cc25202d381961df198b5e55c65b4',7,1704067204005,'{"name":"outcome_delivered","lease":1}','deliver_outcome','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc252046f2f5730883d08ae1b5040',1,1704067204207,'{"name":"wake"}','start','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc252046f2f5730883d08ae1b5040',2,1704067204212,'{"name":"open","lease":1}','open_stream','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc252046f2f5730883d08ae1b5040',3,1704067204212,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc252046f2f5730883d08ae1b5040',4,1704067204312,'{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc252046f2f5730883d08ae1b5040',5,1704067204413,'{"name":"chunk","lease":1,"text":"the end."}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc252046f2f5730883d08ae1b5040',6,1704067204413,'{"name":"finish","lease":1}','no_incident complete','cc18032fb91d','{"tokens":[3,5]}');
INSERT INTO "journal" VALUES('018cc252046f2f5730883d08ae1b5040',7,1704067204417,'{"name":"outcome_delivered","lease":1}','deliver_outcome','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc252060ca2eedc8815c66bb2739d',1,1704067204620,'{"name":"wake"}','start','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc252060ca2eedc8815c66bb2739d',2,1704067204625,'{"name":"open","lease":1}','open_stream','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc252060ca2eedc8815c66bb2739d',3,1704067204625,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc252060ca2eedc8815c66bb2739d',4,1704067204725,'{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc252060ca2eedc8815c66bb2739d',5,1704067204826,'{"name":"call_tools","lease":1,"text":"{\"calls\":[{\"key\":\"018cc252060ca2eedc8815c66bb2739d-1-0\",\"id\":\"a\",\"name\":\"refund\",\"arguments\":{\"order\":7}}],\"reasoning\":[]}","calls":[[false,true]]}','ask ask_approval','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc25207b587a6cd246c0baff735e0',1,1704067205045,'{"name":"wake"}','start','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc25207b587a6cd246c0baff735e0',2,1704067205048,'{"name":"open","lease":1}','open_stream','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc25207b587a6cd246c0baff735e0',3,1704067205048,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc25207b587a6cd246c0baff735e0',4,1704067205149,'{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc25207b587a6cd246c0baff735e0',5,1704067205249,'{"name":"chunk","lease":1,"text":"the end."}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc25207b587a6cd246c0baff735e0',6,1704067205249,'{"name":"finish","lease":1}','no_incident complete','cc18032fb91d','{"tokens":[3,5]}');
INSERT INTO "journal" VALUES('018cc2520950721879cc539665645210',1,1704067205456,'{"name":"wake"}','start','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc2520950721879cc539665645210',2,1704067205459,'{"name":"open","lease":1}','open_stream','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc2520950721879cc539665645210',3,1704067205459,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc2520950721879cc539665645210',4,1704067205560,'{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc2520a876dec1a907d01e511099d',1,1704067205767,'{"name":"wake"}','start','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc2520a876dec1a907d01e511099d',2,1704067205770,'{"name":"open","lease":1}','open_stream','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc2520a876dec1a907d01e511099d',3,1704067205770,'{"name":"chunk","lease":1,"text":"Nul \u0000, "}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc2520a876dec1a907d01e511099d',4,1704067205871,'{"name":"chunk","lease":1,"text":"emoji \ud83c\udf89, "}','add_text','cc18032fb91d',NULL);
INSERT INTO "journal" VALUES('018cc2520a876dec1a907d01e511099d',5,1704067205972,'{"name":"call_tools","lease":1,"text":"{\"calls\":[{\"key\":\"018cc2520a876dec1a907d01e511099d-1-0\",\"id\":\"a\",\"name\":\"charge\",\"arguments\":{\"order\":7}}],\"reasoning\":[]}","calls":[[false,false]]}','act accept_call run','cc18032fb91d',NULL);
CREATE TABLE messages (turn TEXT PRIMARY KEY, text BLOB NOT NULL, context TEXT NOT NULL);
INSERT INTO "messages" VALUES('018cc251f40d191b14b802eb0ac5cdbb',X'7072756E6564','null');
INSERT INTO "messages" VALUES('018cc251f5b22b2eedf04dc2435443b8',X'636F6D706C65746564','{"user":"Zo\u00eb","tags":[1,null]}');
INSERT INTO "messages" VALUES('018cc251f74f37971c4dbc7c1f8eefc3',X'6F6464200020F09F8E89','null');
INSERT INTO "messages" VALUES('018cc251f8eee8bfaadca026e8bb328d',X'746F6F6C73','null');
INSERT INTO "messages" VALUES('018cc251faa3c86a3eb1cb58bdbeacef',X'6661696C6564','null');
INSERT INTO "messages" VALUES('018cc251fc4200b9004990b0c5899120',X'7265636F7665726564','null');
INSERT INTO "messages" VALUES('018cc251fec051168a67c0eb4b63a327',X'63616E63656C6C6564','null');
INSERT INTO "messages" VALUES('018cc251fffe7d2d4b9e6f1fe022e754',X'73757065727365646564','null');
INSERT INTO "messages" VALUES('018cc2520137077e4983028e9a411050',X'7375706572736564696E67','null');
INSERT INTO "messages" VALUES('018cc25202d381961df198b5e55c65b4',X'7265706C61636564','null');
INSERT INTO "messages" VALUES('018cc252046f2f5730883d08ae1b5040',X'7265706C6163696E67','null');
INSERT INTO "messages" VALUES('018cc252060ca2eedc8815c66bb2739d',X'77616974696E67','null');
INSERT INTO "messages" VALUES('018cc25207b587a6cd246c0baff735e0',X'6F776564','null');
INSERT INTO "messages" VALUES('018cc2520950721879cc539665645210',X'6B696C6C656420696E207468652074657874','null');
INSERT INTO "messages" VALUES('018cc2520a876dec1a907d01e511099d',X'6B696C6C656420696E206120746F6F6C','null');
INSERT INTO "messages" VALUES('018cc2520c2b65da8dbfbd40d5511c8c',X'717565756564','null');
CREATE TABLE setups (
    id TEXT PRIMARY KEY,
    design TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    policy TEXT NOT NULL
);
INSERT INTO "setups" VALUES('cc18032fb91d','default','d0e5c0a213e8','{"max_attempts":10,"max_recoveries":50,"no_progress_timeout_ms":300000,"max_recovery_work":1000,"max_oom_retries":3,"debounce_ms":0,"stall_timeout_ms":120000,"retry_delay_ms":10,"lease_ms":15000,"max_steps":25,"continue_partial":false}');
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
INSERT INTO "turns" VALUES('018cc251f40d191b14b802eb0ac5cdbb',X'63686174',1,X'7072756E6564','{"version":1,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067200013,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067200224,NULL,1704067200013,NULL,1,0,0,0,1,7,5,115903931,'',0,3,5,X'4E756C20002C20656D6F6A6920F09F8E892C2074686520656E642E',NULL);
INSERT INTO "turns" VALUES('018cc251f5b22b2eedf04dc2435443b8',X'63686174',2,X'636F6D706C65746564','{"version":1,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067200434,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067200639,NULL,1704067200434,NULL,1,0,0,0,0,7,5,428000914,'',0,3,5,X'4E756C20002C20656D6F6A6920F09F8E892C2074686520656E642E',NULL);
INSERT INTO "turns" VALUES('018cc251f74f37971c4dbc7c1f8eefc3',X'63686174',3,X'6F6464200020F09F8E89','{"version":1,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067200847,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067201053,NULL,1704067200847,NULL,1,0,0,0,0,7,5,1476191155,'',0,3,5,X'4E756C20002C20656D6F6A6920F09F8E892C2074686520656E642E',NULL);
INSERT INTO "turns" VALUES('018cc251f8eee8bfaadca026e8bb328d',X'746F6F6C73',1,X'746F6F6C73','{"version":1,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067201262,"leased":false,"lease":3,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":2,"started_at_ms":0,"batches":1,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067201477,NULL,1704067201262,NULL,1,0,0,0,0,11,12,2167586200,'',0,0,0,X'4E756C20002C20656D6F6A6920F09F8E892C20446F6E652E','[{"calls":[{"key":"018cc251f8eee8bfaadca026e8bb328d-1-0","id":"a","name":"lookup","arguments":{"order":7},"status":"ok","reason":null,"result":{"total":12.5}},{"key":"018cc251f8eee8bfaadca026e8bb328d-1-1","id":"b","name":"lookup","arguments":{"order":-1},"status":"error","reason":"tool_error","result":"KeyError: -1"}],"reasoning":[{"text":"Look it up.","metadata":{"signature":"abc"}}],"text":"Nul \u0000, emoji \ud83c\udf89, "}]');
INSERT INTO "turns" VALUES('018cc251faa3c86a3eb1cb58bdbeacef',X'6661696C6564',1,X'6661696C6564','{"version":1,"state":"failed","incident":"none","reason":"model_error","superseded_by":"","accepted_at_ms":1704067201699,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067201906,NULL,1704067201699,NULL,1,0,0,0,0,6,4,2841221608,'',0,0,0,X'4E756C20002C20656D6F6A6920F09F8E892C20',NULL);
INSERT INTO "turns" VALUES('018cc251fc4200b9004990b0c5899120',X'7265636F7665726564',1,X'7265636F7665726564','{"version":1,"state":"completed","incident":"completed","reason":"","superseded_by":"","accepted_at_ms":1704067202114,"leased":false,"lease":2,"duty":"none","due_at_ms":0,"kind":"retry","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":1,"recoveries":1,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":10,"first_seen_at_ms":1704067202321,"last_attempt_at_ms":1704067202321}',0,1704067202541,NULL,1704067202114,NULL,1,0,0,0,0,13,10,2268342100,'transient_error',0,3,5,X'4E756C20002C20656D6F6A6920F09F8E892C2074686520656E642E',NULL);
INSERT INTO "turns" VALUES('018cc251fec051168a67c0eb4b63a327',X'63616E63656C6C6564',1,X'63616E63656C6C6564','{"version":1,"state":"cancelled","incident":"none","reason":"user_cancelled","superseded_by":"","accepted_at_ms":1704067202752,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067203066,NULL,1704067202752,NULL,1,0,0,0,0,6,4,2878240821,'',0,0,0,X'4E756C20002C20656D6F6A6920F09F8E892C20',NULL);
INSERT INTO "turns" VALUES('018cc251fffe7d2d4b9e6f1fe022e754',X'73757065727365646564',1,X'73757065727365646564','{"version":1,"state":"superseded","incident":"none","reason":"conversation_changed","superseded_by":"018cc2520137077e4983028e9a411050","accepted_at_ms":1704067203070,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067203383,NULL,1704067203070,NULL,1,0,0,0,0,6,4,4001133485,'',0,0,0,X'4E756C20002C20656D6F6A6920F09F8E892C20',NULL);
INSERT INTO "turns" VALUES('018cc2520137077e4983028e9a411050',X'73757065727365646564',2,X'7375706572736564696E67','{"version":1,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067203383,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067203589,NULL,1704067203383,NULL,1,0,0,0,0,7,5,1095595734,'',0,3,5,X'4E756C20002C20656D6F6A6920F09F8E892C2074686520656E642E',NULL);
INSERT INTO "turns" VALUES('018cc25202d381961df198b5e55c65b4',X'7265706C61636564',1,X'7265706C61636564','{"version":1,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067203795,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067204002,NULL,1704067203795,NULL,1,0,1,1,0,7,5,3375459609,'',0,3,5,X'4E756C20002C20656D6F6A6920F09F8E892C2074686520656E642E',NULL);
INSERT INTO "turns" VALUES('018cc252046f2f5730883d08ae1b5040',X'7265706C61636564',2,X'7265706C6163696E67','{"version":1,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067204207,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067204413,NULL,1704067204207,NULL,1,0,0,0,0,7,5,3431092200,'',0,3,5,X'4E756C20002C20656D6F6A6920F09F8E892C2074686520656E642E',NULL);
INSERT INTO "turns" VALUES('018cc252060ca2eedc8815c66bb2739d',X'77616974696E67',1,X'77616974696E67','{"version":1,"state":"waiting","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067204620,"leased":false,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":false,"added_text":false,"progress":0,"started_at_ms":0,"batches":1,"calls":[[false,true,"awaiting_approval",""]],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,NULL,NULL,1704067204620,NULL,3,0,0,0,0,5,6,4188477006,'',0,0,0,NULL,NULL);
INSERT INTO "turns" VALUES('018cc25207b587a6cd246c0baff735e0',X'6F776564',1,X'6F776564','{"version":1,"state":"completed","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067205045,"leased":false,"lease":1,"duty":"announce","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,1704067205249,NULL,1704067205045,'1aa73a036ed32175',0,0,0,0,0,6,5,2969672323,'',0,3,5,X'4E756C20002C20656D6F6A6920F09F8E892C2074686520656E642E',NULL);
INSERT INTO "turns" VALUES('018cc2520950721879cc539665645210',X'6B696C6C656420696E207468652074657874',1,X'6B696C6C656420696E207468652074657874','{"version":1,"state":"streaming","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067205456,"leased":true,"lease":1,"duty":"none","due_at_ms":0,"kind":"first","has_text":true,"added_text":true,"progress":0,"started_at_ms":1704067205456,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',1,NULL,NULL,1704067205456,'1aa73a036ed32175',2,0,0,0,0,4,3,2072027464,'',0,0,0,NULL,NULL);
INSERT INTO "turns" VALUES('018cc2520a876dec1a907d01e511099d',X'6B696C6C656420696E206120746F6F6C',1,X'6B696C6C656420696E206120746F6F6C','{"version":1,"state":"acting","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067205767,"leased":true,"lease":2,"duty":"none","due_at_ms":0,"kind":"first","has_text":false,"added_text":false,"progress":0,"started_at_ms":1704067205972,"batches":1,"calls":[[false,false,"running",""]],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',1,NULL,NULL,1704067205767,'1aa73a036ed32175',0,0,1,0,0,5,6,846637260,'',0,0,0,NULL,NULL);
INSERT INTO "turns" VALUES('018cc2520c2b65da8dbfbd40d5511c8c',X'6B696C6C656420696E206120746F6F6C',2,X'717565756564','{"version":1,"state":"queued","incident":"none","reason":"","superseded_by":"","accepted_at_ms":1704067206187,"leased":false,"lease":0,"duty":"start","due_at_ms":0,"kind":"first","has_text":false,"added_text":false,"progress":0,"started_at_ms":0,"batches":0,"calls":[],"attempt":0,"recoveries":0,"oom_attempts":0,"crashes":0,"progress_seen":0,"work_baseline":0,"idle_ms":0,"first_seen_at_ms":0,"last_attempt_at_ms":0}',0,NULL,NULL,1704067206187,NULL,0,1,0,0,0,0,0,1510962538,'',0,0,0,NULL,NULL);
CREATE TABLE workers (id TEXT PRIMARY KEY, expires_at_ms INTEGER NOT NULL);
INSERT INTO "workers" VALUES('1aa73a036ed32175',1704067218795);
CREATE UNIQUE INDEX turns_in_order ON turns (conversation, position);
CREATE UNIQUE INDEX one_turn_for_a_key ON turns (conversation, key) WHERE key IS NOT NULL;
CREATE UNIQUE INDEX one_running_turn ON turns (conversation) WHERE running;
CREATE INDEX unended_turns ON turns (conversation, position) WHERE ended_at_ms IS NULL;
CREATE INDEX due_turns ON turns (lane, due_at_ms) WHERE lane IS NOT NULL;
CREATE INDEX owned_turns ON turns (owner) WHERE owner IS NOT NULL;
CREATE INDEX prunable_turns ON turns (ended_at_ms) WHERE ended_at_ms IS NOT NULL AND NOT pruned;
COMMIT;
