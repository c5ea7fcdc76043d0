create table customer (id varchar(40) primary key, plan varchar(20) not null, negotiated varchar(100));
create table api_key (sha512 char(128) primary key, customer varchar(40) not null references customer);
