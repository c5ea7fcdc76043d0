-- Reads or changes the hash of overrides, whose fields OverrideHash describes. Replies are joined by NUL.
--
--   read                    'same' if the asker has this version; else the version, then each field's id, head and tail
--   put, remove             'done' and the version before; 'refused' if the hash is full or has nothing to remove;
--                           or 'stale' if the asker must read first
--   rewrite                 'done', or 'stale' if the version is no longer the asker's
--
-- A change carries its own stamp and loses to a later one, so sending it again does no harm.
local key, input = KEYS[1], ARGV[1]
local action, knownVersion, newVersion, at = struct.unpack('<sss', input)

local LAPSED = '1||||1970-01-01T00:00:00Z|'
local REMOVAL_LENGTH, STAMP_LENGTH = 32, 15 -- a removal is "<hash of the id>:<stamp>"

local version = redis.pcall('HGET', key, '') or ''
if type(version) == 'table' then
  if redis.call('TYPE', key).ok == 'hash' then
    return version
  end
  redis.call('DEL', key)
  version = redis.call('HGET', key, '') or ''
end

local function split(value)
  return value:match('^(%Z*)%z*(%Z*)')
end

if action == 'read' then
  if version == knownVersion then
    return 'same'
  end
  local reply, stored = { version }, redis.call('HGETALL', key)
  for i = 1, #stored, 2 do
    if stored[i] ~= '' then
      local head, tail = split(stored[i + 1])
      reply[#reply + 1] = stored[i]:gsub('%z', ' ') .. '\0' .. head .. '\0' .. tail
    end
  end
  return table.concat(reply, '\0')
end

local function nextField()
  local field
  field, at = struct.unpack('<s', input, at)
  return field
end

local nowMillis, emptyLifeMillis = nextField(), nextField()

-- An empty head stands for a removal.
local function write(id, head, tail)
  if head == '' then
    redis.call('HDEL', key, id)
  else
    redis.call('HSET', key, id, head .. '\0\0' .. LAPSED .. tail)
  end
end

-- While it holds overrides the hash has no expiry, so that no volatile-* policy evicts it.
local function commit(count, latest, horizon, removals)
  local expiry = count > 0 and 0 or nowMillis + emptyLifeMillis
  redis.call('HSET', key, '', newVersion, 'history',
    string.format('%d %s%s %d %d %d %s', expiry, LAPSED, newVersion, count, latest, horizon, removals))
  if count > 0 then
    redis.call('PERSIST', key)
  else
    redis.call('PEXPIRE', key, emptyLifeMillis)
  end
  return 'done\0' .. version
end

if action == 'rewrite' then
  if version ~= knownVersion then
    return version == newVersion and 'done\0' .. knownVersion or 'stale'
  end
  local count, latest, horizon, removals = tonumber(nextField()), nextField(), nextField(), nextField()
  while at <= #input do
    write(nextField(), nextField(), nextField())
  end
  return commit(count, latest, horizon, removals)
end

local capacity, keptRemovals, idHash, stampText = tonumber(nextField()), nextField(), nextField(), nextField()
local id, head, tail, stamp = nextField(), nextField(), nextField(), tonumber(stampText)

local history = redis.call('HGET', key, 'history') or ''
local historyVersion, count, latest, horizon, removals = history:match('|([^| ]+) (%d+) (%d+) (%d+) (%S*)$')
if historyVersion ~= version then
  return 'stale' -- The hash was lost, or changed by an instance that keeps no history.
end
count, horizon = tonumber(count), tonumber(horizon)

local current = redis.call('HGET', key, id)
local lastStamp, repeated
if current then
  local currentHead, currentTail = split(current)
  lastStamp = tonumber(currentTail:match('^%d+', #LAPSED + 1)) or 0
  repeated = currentHead == head and currentTail == LAPSED .. tail
else
  local _, hashEnd = removals:find(idHash .. ':', 1, true)
  lastStamp = hashEnd and tonumber(removals:sub(hashEnd + 1, hashEnd + STAMP_LENGTH)) or 0
  repeated = action == 'remove' and lastStamp == stamp
end

if repeated then
  return 'done\0' .. version
elseif stamp <= math.max(lastStamp, horizon) then
  return 'stale'
elseif not current and (action == 'remove' or count >= capacity) then
  return 'refused'
end

write(id, head, tail)
if action == 'remove' then
  count, removals = count - 1, idHash .. ':' .. stampText .. removals
  if #removals > keptRemovals * REMOVAL_LENGTH then
    horizon = math.max(horizon, tonumber(removals:sub(-STAMP_LENGTH)) or 0)
    removals = removals:sub(1, -REMOVAL_LENGTH - 1)
  end
elseif not current then
  count = count + 1
end
return commit(count, math.max(tonumber(latest), stamp), horizon, removals)
