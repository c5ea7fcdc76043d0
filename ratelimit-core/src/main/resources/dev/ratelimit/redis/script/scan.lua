-- One step of a scan, on the server that holds KEYS[1]. Replies with the next cursor and the keys, joined by NUL.
-- It is given two keys so that a cluster makes it wait while their slot is split between two servers.
local cursor, pattern = struct.unpack('<ss', ARGV[1])
local step = redis.call('SCAN', cursor, 'MATCH', pattern, 'COUNT', '1000')
table.insert(step[2], 1, step[1])
return table.concat(step[2], '\0')
