-- Counts instances without comparing their clocks. Each adds itself to a set, which expires and starts again every few
-- seconds, and so drops those that have died. Replies with the count and, unless the asker knows it, the set's age.
local key = KEYS[1]
local instance, present, roundMillis, knowsAge = struct.unpack('<ssss', ARGV[1])
local command = present == 'true' and 'SADD' or 'SREM'
local changed = redis.pcall(command, key, instance)
if type(changed) == 'table' then
  if redis.call('TYPE', key).ok == 'set' then
    return changed
  end
  redis.call('DEL', key)
  changed = redis.call(command, key, instance)
end
local count = string.format('%d', redis.call('SCARD', key))
if changed == 0 and knowsAge == 'true' then
  return count
end
local millisLeft = redis.call('PTTL', key)
if millisLeft < 0 then
  redis.call('PEXPIRE', key, roundMillis)
  millisLeft = roundMillis
end
return count .. '\0' .. string.format('%d', roundMillis - millisLeft)
