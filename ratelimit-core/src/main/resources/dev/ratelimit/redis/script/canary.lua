-- Keeps "<token> <count of checks>" in a key that can be lost as usage can. The token is replaced when the key is gone,
-- or has gone back to an earlier count, as after a restart from a snapshot.
-- Replies with the token and the count; then, if asked and allowed, with maxmemory, its policy and the keys evicted.
local key = KEYS[1]
local knownToken, knownCount, newToken, lifeMillis, asksOfEviction = struct.unpack('<sssss', ARGV[1])
local token, count = (redis.call('MGET', key)[1] or ''):match('^(%S+) (%d+)$')
if not token or (token == knownToken and tonumber(count) < tonumber(knownCount)) then
  token, count = newToken, 0
end
count = string.format('%d', math.max(tonumber(count), knownCount + 1))
redis.call('SET', key, token .. ' ' .. count, 'PX', lifeMillis)

local reply = { token, count }
-- INFO is optional: many ACLs and services refuse it.
local info = asksOfEviction == 'true' and redis.pcall('INFO')
if type(info) == 'string' then
  for _, field in ipairs({ 'maxmemory', 'maxmemory_policy', 'evicted_keys' }) do
    reply[#reply + 1] = info:match('\n' .. field .. ':(%S+)')
  end
end
return table.concat(reply, '\0')
