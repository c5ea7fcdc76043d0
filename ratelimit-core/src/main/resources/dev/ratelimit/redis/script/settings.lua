-- Records the asker's settings, and replies with those that were there before, if any.
-- It keeps "<call id> <settings> <settings before>", so that a call which is sent again gets the same reply.
local key = KEYS[1]
local call, settings, lifeMillis = struct.unpack('<sss', ARGV[1])
local stored = redis.pcall('HGET', key, 'last') or ''
if type(stored) == 'table' then
  redis.call('DEL', key)
  stored = ''
end
local lastCall, last, beforeLast = stored:match('^(%S+) (%S+) (%S*)$')
if lastCall == call then
  return beforeLast
end
redis.call('HSET', key, 'last', call .. ' ' .. settings .. ' ' .. (last or ''))
redis.call('PEXPIRE', key, lifeMillis)
return last or ''
