-- A hash from each instance to "<when this lapses, in epoch ms> <the policies that it uses>". Writes the asker's list,
-- drops those that have lapsed, and replies with all lists, joined by NUL.
local key = KEYS[1]
local instance, nowMillis, lifeMillis, policies = struct.unpack('<ssss', ARGV[1])
local entry = string.format('%d', nowMillis + lifeMillis) .. ' ' .. policies
if type(redis.pcall('HSET', key, instance, entry)) == 'table' then
  redis.call('DEL', key)
  redis.call('HSET', key, instance, entry)
end
redis.call('PEXPIRE', key, lifeMillis)

local stored, lists = redis.call('HGETALL', key), {}
for i = 1, #stored, 2 do
  local lapses, list = stored[i + 1]:match('^(%d+) (.*)$')
  if lapses and tonumber(lapses) > tonumber(nowMillis) then
    lists[#lists + 1] = list
  else
    redis.call('HDEL', key, stored[i])
  end
end
return table.concat(lists, '\0')
