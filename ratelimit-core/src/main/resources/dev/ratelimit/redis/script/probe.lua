-- Uses each command that decisions use, so that a Redis which would refuse one is not taken for usable.
local key = KEYS[1]
for _, command in ipairs({
  { 'SET', key, '', 'PX', '1000' },
  { 'SETRANGE', key, '0', 'probe' },
  { 'PEXPIRE', key, '1000' },
  { 'GETRANGE', key, '0', '0' },
  { 'MGET', key },
  { 'DEL', key },
  { 'HDEL', key, '' },
  { 'HGET', key, '' },
  { 'HGETALL', key },
  { 'HSET', key, '', '' },
  { 'DEL', key },
}) do
  local reply = redis.pcall(unpack(command))
  -- Not every version says which command an ACL refused.
  if type(reply) == 'table' and reply.err then
    return redis.error_reply(reply.err .. ' (running ' .. command[1] .. ')')
  end
end
return ''
