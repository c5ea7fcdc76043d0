-- Reads, posts or removes a notice. The board is a hash from each notice's id to "<expiry in epoch ms, or 0> <text>",
-- and from the empty id to a version that every change replaces.
-- Replies, joined by NUL: whether it did what was asked, the version, and then each id and text, unless the asker
-- has that version already.
local key = KEYS[1]
local action, knownVersion, newVersion, nowMillis, capacity, id, notice = struct.unpack('<sssssss', ARGV[1])
local KEPT_PAST_EXPIRY_MILLIS = 60000 -- instances' clocks differ

local kind = redis.call('TYPE', key).ok
if kind ~= 'hash' and kind ~= 'none' then
  redis.call('DEL', key)
end
local version = redis.call('HGET', key, '') or ''
if action == 'read' and version == knownVersion then
  return 'true\0' .. version
end

local notices, count = {}, 0
local stored = redis.call('HGETALL', key)
for i = 1, #stored, 2 do
  if stored[i] ~= '' then
    notices[stored[i]], count = stored[i + 1], count + 1
  end
end

local function millisLeft(text)
  local expiry = tonumber(text:match('^%d+') or 0)
  return expiry == 0 and math.huge or expiry - nowMillis + KEPT_PAST_EXPIRY_MILLIS
end

local function remove(someId)
  redis.call('HDEL', key, someId)
  notices[someId], count = nil, count - 1
end

local done = true
if action ~= 'read' then
  version = newVersion
  redis.call('HSET', key, '', version)
  for someId, text in pairs(notices) do
    if millisLeft(text) <= 0 then
      remove(someId)
    end
  end
  done = notices[id] ~= nil or (action == 'post' and count < tonumber(capacity))
  if done and action == 'post' then
    redis.call('HSET', key, id, notice)
    notices[id] = notice
  elseif done then
    remove(id)
  end
  local life = 1
  for _, text in pairs(notices) do
    life = math.max(life, millisLeft(text))
  end
  if life == math.huge then
    redis.call('PERSIST', key)
  else
    redis.call('PEXPIRE', key, string.format('%d', life))
  end
end

local reply = { tostring(done), version }
for someId, text in pairs(notices) do
  reply[#reply + 1] = someId .. '\0' .. text:gsub('^%d+ ', '')
end
return table.concat(reply, '\0')
