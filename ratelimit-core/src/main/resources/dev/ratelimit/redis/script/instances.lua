-- Counts instances without comparing their clocks. Each adds itself to a set every second, and the set expires and
-- starts again every few seconds, which drops those that have died. Replies with the count and the set's age.
local key = KEYS[1]
local instance, present, roundMillis = struct.unpack('<sss', ARGV[1])
local kind = redis.call('TYPE', key).ok
if kind ~= 'set' and kind ~= 'none' then
  redis.call('DEL', key)
end
redis.call(present == 'true' and 'SADD' or 'SREM', key, instance)
local millisLeft = redis.call('PTTL', key)
if millisLeft < 0 then
  redis.call('PEXPIRE', key, roundMillis)
  millisLeft = roundMillis
end
return string.format('%d', redis.call('SCARD', key)) .. '\0' .. string.format('%d', roundMillis - millisLeft)
