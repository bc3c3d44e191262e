(** What a head of layer 2 can see after a single bare head, and the sequences that test it. *)

From Twoheads Require Export MarkovPass.

(** Zeros, but for the k bits x from position a on, y from b on, and c up to position n. *)
Definition planted (k a b n : nat) (c x y : nat -> bool) : sequence := fun i => Nat.b2n
  (if i <? a then false else if i <? a + k then x (i - a)%nat
   else if i <? b then false else if i <? b + k then y (i - b)%nat
   else if i <? n + 1 - k then false else c (i - (n + 1 - k))%nat).

Lemma planted_binary k a b n c x y : over 2 (planted k a b n c x y).
Proof. intros i. unfold planted. destruct (if i <? a then _ else _); cbn; lia. Qed.

(** The position after a planted window is a match just when the window is c. *)
Lemma planted_match k a b n c x y p z : (a + k < b)%nat -> (b + 2 * k <= n)%nat ->
  (p, z) = (a, x) \/ (p, z) = (b, y) ->
  is_match k (planted k a b n c x y) n (p + k) = true <-> forall j, (j < k)%nat -> z j = c j.
Proof.
  intros A B Slot. rewrite is_match_spec.
  assert (E : forall j, (j < k)%nat ->
    planted k a b n c x y (p + k - S j)%nat = Nat.b2n (z (k - S j)%nat) /\
    planted k a b n c x y (n - j)%nat = Nat.b2n (c (k - S j)%nat)).
  { intros j J. unfold planted.
    split; [destruct Slot as [[= -> ->]|[= -> ->]]|]; cases; do 2 f_equal; lia. }
  split.
  - intros [_ H] j J. specialize (H (k - S j)%nat ltac:(lia)).
    destruct (E (k - S j)%nat) as [E1 E2]; [lia|]. rewrite E1, E2 in H.
    replace (k - S (k - S j))%nat with j in H by lia. now apply Nat.b2n_inj.
  - intros H. split; [destruct Slot as [[= -> ->]|[= -> ->]]; lia|].
    intros j J. destruct (E j J) as [-> ->]. rewrite H by lia. easy.
Qed.

Section OneFirstHead.
  Variables (M : model) (H1 H2 : head).
  Local Notation d := (width M).

  Definition after (x : sequence) : stream := run_layer d (embed M x) (bare [H1]).

  (** The token at index i of the stream: the start token, or a symbol. *)
  Definition token (x : sequence) (i : nat) : nat :=
    if start M then match i with O => symbols M | S n => x n end else x i.

  Lemma token_place x i : token x (place M i) = x i.
  Proof. unfold token, place. now destruct (start M). Qed.

  Lemma place_cases i : (i = O /\ start M = true) \/ exists j, i = place M j.
  Proof. unfold place. destruct (start M); [destruct i|]; eauto. Qed.

  (** At position p, which holds a0: the weight and the value of index i if it holds a. *)
  Definition heft (p a0 i a : nat) : R :=
    indicator (visible H1 (place M p) i) *
    exp (dot d (add (times d (key H1) (embedding M a)) (key_positions H1 (place M p - i)))
               (times d (query H1) (embedding M a0))).
  Definition worth (p i a : nat) : vector :=
    add (times d (value H1) (embedding M a)) (value_positions H1 (place M p - i)).

  (** The sum of the weights, each times a function of its index and token. *)
  Definition weighed (x : sequence) (p : nat) (f : nat -> nat -> R) : R :=
    Σ (i < place M p + 1) heft p (x p) i (token x i) * f i (token x i).
  Definition mean x p f : R := weighed x p f / weighed x p (fun _ _ => 1).

  Lemma heft_pull x p i : heft p (x p) i (token x i) = pull d H1 (embed M x) (place M p) i.
  Proof. now rewrite <- (token_place x p). Qed.

  Lemma heft_nonneg p a0 i a : 0 <= heft p a0 i a.
  Proof. apply Rmult_le_pos; [apply indicator_range|left; apply exp_pos]. Qed.

  Lemma weighed_one x p : weighed x p (fun _ _ => 1) = pulls d H1 (embed M x) (place M p).
  Proof. apply sum_ext; intros. rewrite heft_pull. ring. Qed.

  Lemma weighed_pos x p : 0 < weighed x p (fun _ _ => 1).
  Proof. rewrite weighed_one. apply pulls_pos. Qed.

  Lemma after_mean x p :
    after x (place M p) = add (embedding M (x p)) (fun c => mean x p (fun i a => worth p i a c)).
  Proof.
    extensionality c. cbn [after run_layer run_heads bare steps heads fold_left]. unfold add at 1 2.
    f_equal; [now rewrite <- (token_place x p)|]. unfold mean.
    rewrite attend_pull, weighed_one. f_equal. apply sum_ext; intros. now rewrite heft_pull.
  Qed.

  Lemma out_of_reach L p i : reaches L H1 -> (L <= p)%nat -> (i + L < place M p)%nat ->
    forall a0 a, heft p a0 i a = 0.
  Proof.
    intros [[j J] R] P I a0 a. unfold heft. rewrite (visible_sees _ _ j); auto.
    - destruct (sees H1 (place M p - i)) eqn:E; [apply R in E; lia|cbn; ring].
    - apply R in J. unfold place. destruct (start M); lia.
  Qed.

  (** The stream at p depends on no later symbol, and on none that is out of reach. *)
  Lemma after_local L x x' p : reaches L H1 ->
    (forall i, (i <= p <= i + L)%nat -> x i = x' i) -> after x (place M p) = after x' (place M p).
  Proof.
    intros R E. rewrite !after_mean. unfold mean.
    assert (W : forall f, weighed x p f = weighed x' p f).
    { intros f. unfold weighed. rewrite (E p) by lia. apply sum_ext; intros i I.
      destruct (place_cases i) as [[-> St]|[j ->]]; [unfold token; now rewrite St|].
      rewrite !token_place. destruct (le_lt_dec p (j + L)).
      - rewrite (E j); [easy|]. unfold place in I. destruct (start M); lia.
      - rewrite !(out_of_reach L); auto; try ring; unfold place; destruct (start M); lia. }
    rewrite (E p) by lia. f_equal. extensionality c. now rewrite !W.
  Qed.

  (** Layer 2's score for position p, and the linear form that a query q puts on the key. *)
  Definition second (x : sequence) (n p : nat) : R := score d H2 (after x) (place M n) (place M p).
  Definition form (q : vector) : vector :=
    fun c => Σ (r < d) times d (query H2) q r * key H2 r c.

  Lemma form_spec q v : dot d (times d (key H2) v) (times d (query H2) q) = dot d (form q) v.
  Proof.
    change (form q) with (total d (fun r => times d (query H2) q r ⊙ key H2 r)).
    rewrite read_total. apply sum_ext; intros. rewrite read_scale. apply Rmult_comm.
  Qed.

  Lemma dot_mean l x p (f : nat -> nat -> vector) :
    dot d l (fun c => mean x p (fun i a => f i a c)) = mean x p (fun i a => dot d l (f i a)).
  Proof.
    unfold mean. set (Z := weighed x p (fun _ _ => 1)). unfold weighed.
    rewrite (dot_ext d l l _ (fun c => / Z * total (place M p + 1)
      (fun i => heft p (x p) i (token x i) ⊙ f i (token x i)) c))
      by (intros; unfold total, scale, Rdiv; ring).
    rewrite dot_scale, dot_comm, read_total, Rmult_comm. unfold Rdiv. f_equal.
    apply sum_ext; intros. now rewrite read_scale, dot_comm.
  Qed.

  (** Up to a constant, that score is a weighted mean over what layer 1 reads. *)
  Lemma second_mean n p q a0 : exists C, forall x, after x (place M n) = q -> x p = a0 ->
    second x n p = C + mean x p (fun i a => dot d (form q) (worth p i a)).
  Proof.
    exists (dot d (form q) (embedding M a0)
            + dot d (key_positions H2 (place M n - place M p)) (times d (query H2) q)).
    intros x Q A. unfold second, score.
    rewrite Q, read_add, form_spec, after_mean, dot_add, dot_mean, A. ring.
  Qed.

  Lemma paid_after later x n i : layers M = bare [H1] :: later ->
    paid M H2 x n i = attention d H2 (after x) (place M n) (place M i).
  Proof. unfold paid. now intros ->. Qed.
End OneFirstHead.
